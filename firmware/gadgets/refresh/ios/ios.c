#include "refresh.h"

static void refresh_half(uint32_t *x, unsigned shares);

/* Refreshes each half, then ties the halves together share by share. */
MB_INLINE void refresh_by_halves(uint32_t *x, unsigned shares)
{
    unsigned low = shares / 2;

    MB_UNROLL
    for (unsigned half = 0; half < 2; half++) {
        uint32_t *first = half ? x + low : x;
        unsigned count = half ? shares - low : low;
        if (count == 2)
            mb_remask_pair(&first[0], &first[1]);
        else if (count > 2)
            refresh_half(first, count);
    }
    MB_FOR_SHARES(i, low) mb_remask_pair(&x[i], &x[low + i]);
}

static void refresh_half(uint32_t *x, unsigned shares)
{
    refresh_by_halves(x, shares);
}

void mb_refresh(uint32_t *x, unsigned shares)
{
    MB_SPECIALISE(refresh_by_halves, shares, x);
}
