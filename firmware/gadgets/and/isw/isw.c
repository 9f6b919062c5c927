#include "pairwise.h"

MB_INLINE uint32_t term_for_first(operands i, operands j, uint32_t mask)
{
    (void)i, (void)j;
    return mask;
}

/* The mask goes in before the second cross product, or the two would meet unmasked. */
MB_INLINE uint32_t term_for_second(operands i, operands j, uint32_t mask)
{
    return mb_barrier(mask ^ mb_barrier(i.x & j.y)) ^ mb_barrier(j.x & i.y);
}
