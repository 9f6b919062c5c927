#ifndef MB_REFRESH_H
#define MB_REFRESH_H

#include "masked.h"

/* Remasks one Boolean masked word of 1 to NSHARES shares, in place. */
void mb_refresh(uint32_t *x, unsigned shares);

/* Adds one fresh mask to both shares. The barriers keep masks from being summed first. */
MB_INLINE void mb_remask_pair(uint32_t *first, uint32_t *second)
{
    uint32_t mask = mb_random();

    *first = mb_barrier(*first ^ mask);
    *second = mb_barrier(*second ^ mask);
}

#endif
