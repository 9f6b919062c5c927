#include "b2a.h"

uint32_t mb_x[MB_WORDS(MB_BATCH)], mb_z[MB_WORDS(MB_BATCH)];

int mb_op_run(void)
{
    mb_b2a(mb_z, mb_x, MB_BATCH, MB_BITS, MB_INPUT_BITS);
    return 0;
}
