/* The masked conversion and adder of this ring, on all shares, for any_ring/by_addition.c. */
#ifndef MB_B2A_RING_CIRCUITS_H
#define MB_B2A_RING_CIRCUITS_H

#include "../a2b/a2b.h"
#include "../add/add.h"

#define circuit_a2b mb_a2b
#define circuit_add(z, x, y, count, bits) mb_add(z, x, y, count, bits, NSHARES)

/* sum = the values that `drawn` shares arithmetically, plus the slices of x, which it may change. */
MB_INLINE void circuit_add_drawn(uint32_t *sum, const uint32_t *drawn, unsigned count, uint32_t *x,
                                 unsigned bits)
{
    mb_a2b_to_slices(sum, drawn, count, bits);
    mb_add_slices(sum, sum, x, bits, NSHARES);
}

#endif
