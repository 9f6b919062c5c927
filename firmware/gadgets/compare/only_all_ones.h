/* Defines start, merge and finish for a variant whose whole state is the all-ones test. */
#ifndef MB_COMPARE_ONLY_ALL_ONES_H
#define MB_COMPARE_ONLY_ALL_ONES_H

#include "all_ones.h"

void mb_compare_start(mb_comparison *comparison)
{
    mb_all_ones_start(comparison);
}

void mb_compare_merge(mb_comparison *comparison, const mb_comparison *other)
{
    mb_all_ones_merge(comparison, other);
}

void mb_compare_finish(mb_comparison *comparison, uint32_t *equal)
{
    mb_all_ones_finish(comparison, equal);
}

#endif
