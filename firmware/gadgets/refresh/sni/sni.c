#include "refresh.h"

MB_INLINE void remask_every_pair(uint32_t *x, unsigned shares)
{
    MB_UNROLL
    for (unsigned i = 0; i + 1 < shares; i++) {
        uint32_t share = x[i];
        MB_UNROLL
        for (unsigned j = i + 1; j < shares; j++)
            mb_remask_pair(&share, &x[j]);
        x[i] = share;
    }
}

void mb_refresh(uint32_t *x, unsigned shares)
{
    MB_SPECIALISE(remask_every_pair, shares, x);
}
