#include "pairwise.h"

/* Each cross product is masked before it joins a share of the result. */
MB_INLINE uint32_t term_for_first(operands i, operands j, uint32_t mask)
{
    return mb_barrier(i.x & j.y) ^ mask;
}

MB_INLINE uint32_t term_for_second(operands i, operands j, uint32_t mask)
{
    return term_for_first(j, i, mask);
}
