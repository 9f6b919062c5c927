/* Whether every bit of some slices is 1 (KDB22 Algorithm 3). N slices take N + 4 ANDs. */
#ifndef MB_COMPARE_ALL_ONES_H
#define MB_COMPARE_ALL_ONES_H

#include "../and/and.h"
#include "compare.h"

MB_INLINE void mb_all_ones_start(mb_comparison *comparison)
{
    mb_zero(comparison->verdict, NSHARES);
    comparison->verdict[0] = UINT32_MAX;
    comparison->has_verdict = 0;
}

static MB_NOINLINE void mb_all_ones_add(mb_comparison *comparison, const uint32_t *slices, unsigned count)
{
    MB_LOCAL(product, 1);

    for (; count; count--, slices += NSHARES) {
        if (comparison->has_verdict) {
            mb_and(product, comparison->verdict, slices, NSHARES);
            mb_copy(comparison->verdict, product, NSHARES);
        } else {
            mb_copy(comparison->verdict, slices, NSHARES);
            comparison->has_verdict = 1;
        }
    }
}

MB_INLINE void mb_all_ones_merge(mb_comparison *comparison, const mb_comparison *other)
{
    if (other->has_verdict)
        mb_all_ones_add(comparison, other->verdict, 1);
}

/* The bits above the lowest tell which coefficients matched, so they are cleared from every share. */
static MB_NOINLINE void mb_all_ones_finish(mb_comparison *comparison, uint32_t *equal)
{
    MB_LOCAL(low, 1);
    MB_LOCAL(high, 1);
    uint32_t *verdict = comparison->verdict;

    for (unsigned half = MB_BLOCK / 2; half; half /= 2) {
        MB_FOR_SHARES(i, NSHARES) {
            low[i] = verdict[i] & mb_low_bits(half);
            high[i] = verdict[i] >> half;
        }
        mb_and(verdict, low, high, NSHARES);
    }
    MB_FOR_SHARES(i, NSHARES) equal[i] = verdict[i] & 1;
}

#endif
