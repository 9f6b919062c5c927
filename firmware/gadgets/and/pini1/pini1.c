#include "pairwise.h"

/* mask ^ (i.x & j.y), where the other share's y appears only under the mask. */
MB_INLINE uint32_t term_for_first(operands i, operands j, uint32_t mask)
{
    return mb_barrier(~i.x & mask) ^ mb_barrier(i.x & mb_barrier(j.y ^ mask));
}

MB_INLINE uint32_t term_for_second(operands i, operands j, uint32_t mask)
{
    return term_for_first(j, i, mask);
}
