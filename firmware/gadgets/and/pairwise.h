/* The frame that ISW, PINI1 and DOM share: each share's own product, then one mask per pair. */
#ifndef MB_AND_PAIRWISE_H
#define MB_AND_PAIRWISE_H

#include "and.h"

typedef struct {
    uint32_t x, y;
} operands;

/* Defined by the variant: what shares i and j of the result get from their pair and its mask. */
MB_INLINE uint32_t term_for_first(operands i, operands j, uint32_t mask);
MB_INLINE uint32_t term_for_second(operands i, operands j, uint32_t mask);

MB_INLINE void and_pairwise(uint32_t *restrict z, const uint32_t *x, const uint32_t *y, unsigned shares)
{
    MB_FOR_SHARES(i, shares) z[i] = mb_barrier(x[i] & y[i]);
    MB_UNROLL
    for (unsigned i = 0; i + 1 < shares; i++) {
        operands first = {x[i], y[i]};
        uint32_t sum = z[i];
        MB_UNROLL
        for (unsigned j = i + 1; j < shares; j++) {
            operands second = {x[j], y[j]};
            uint32_t mask = mb_random();
            sum = mb_barrier(sum ^ mb_barrier(term_for_first(first, second, mask)));
            z[j] = mb_barrier(z[j] ^ mb_barrier(term_for_second(first, second, mask)));
        }
        z[i] = sum;
    }
}

void mb_and(uint32_t *restrict z, const uint32_t *x, const uint32_t *y, unsigned shares)
{
    MB_SPECIALISE(and_pairwise, shares, z, x, y);
}

#endif
