#include "add_modp.h"

uint32_t mb_x[MB_WORDS(MB_BATCH)], mb_y[MB_WORDS(MB_BATCH)], mb_z[MB_WORDS(MB_BATCH)];

int mb_op_run(void)
{
    mb_add_modp(mb_z, mb_x, mb_y, MB_BATCH, NSHARES);
    return 0;
}
