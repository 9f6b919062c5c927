#include "and.h"

uint32_t mb_x[MB_WORDS(MB_BATCH)], mb_y[MB_WORDS(MB_BATCH)], mb_z[MB_WORDS(MB_BATCH)];

int mb_op_run(void)
{
    for (unsigned i = 0; i < MB_BATCH; i++)
        mb_and(MB_AT(mb_z, i), MB_AT(mb_x, i), MB_AT(mb_y, i), NSHARES);
    return 0;
}
