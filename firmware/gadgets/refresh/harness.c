#include "refresh.h"

uint32_t mb_z[MB_WORDS(MB_BATCH)];

int mb_op_run(void)
{
    for (unsigned i = 0; i < MB_BATCH; i++)
        mb_refresh(MB_AT(mb_z, i), NSHARES);
    return 0;
}
