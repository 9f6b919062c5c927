/* Counting one slice of bits into a masked, bitsliced counter (SPOG19's SecBitAdd and SecBitSub). */
#ifndef MB_BINOMIAL_COUNTER_H
#define MB_BINOMIAL_COUNTER_H

#include "../and/and.h"

typedef enum { UP, DOWN } direction;

/* Adds or subtracts `carry` through the lowest `bits` slices, with one AND each. What is carried or
 * borrowed out of them is left in `carry`. */
static void ripple(uint32_t *counter, uint32_t *carry, unsigned bits, direction way)
{
    uint32_t passes[NSHARES], next[NSHARES];

    for (; bits; bits--, counter += NSHARES) {
        mb_copy(passes, counter, NSHARES);
        if (way == DOWN)
            passes[0] = ~passes[0];
        mb_and(next, carry, passes, NSHARES);
        mb_xor(counter, counter, carry, NSHARES);
        mb_copy(carry, next, NSHARES);
    }
}

#endif
