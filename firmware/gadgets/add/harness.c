#include "add.h"

uint32_t mb_x[MB_WORDS(MB_BATCH)], mb_y[MB_WORDS(MB_BATCH)], mb_z[MB_WORDS(MB_BATCH)];

int mb_op_run(void)
{
    mb_add(mb_z, mb_x, mb_y, MB_BATCH, MB_BITS, NSHARES);
    return 0;
}
