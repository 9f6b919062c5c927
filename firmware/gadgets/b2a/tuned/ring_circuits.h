/* The last of the drawn shares is 0, so the others are converted as a sharing of their own. */
#ifndef MB_B2A_TUNED_RING_CIRCUITS_H
#define MB_B2A_TUNED_RING_CIRCUITS_H

#include "add.h"
#include "tree.h"

#if NSHARES > 1
#define add_halves(sum, low, high, words, bits, shares) ((void)(bits), mb_add_slices(sum, low, high, words, shares))
MB_DEFINE_TREE(convert_drawn, add_halves)
#endif

MB_INLINE void circuit_add_drawn(uint32_t *sum, const uint32_t *drawn, unsigned count, uint32_t *x,
                                 unsigned bits)
{
    for (unsigned bit = 0; bit < bits; bit++)
        MB_AT(sum, bit)[NSHARES - 1] = 0;
#if NSHARES > 1
    mb_slice(sum, drawn, count, bits, NSHARES - 1);
    convert_drawn(sum, bits, bits, NSHARES - 1);
#else
    (void)drawn, (void)count;
#endif
    mb_add_slices(sum, sum, x, bits, NSHARES);
}

#endif
