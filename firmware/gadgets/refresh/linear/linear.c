#include "refresh.h"

MB_INLINE void remask_against_first(uint32_t *x, unsigned shares)
{
    uint32_t first = x[0];

    MB_UNROLL
    for (unsigned i = 1; i < shares; i++)
        mb_remask_pair(&first, &x[i]);
    x[0] = first;
}

void mb_refresh(uint32_t *x, unsigned shares)
{
    MB_SPECIALISE(remask_against_first, shares, x);
}
