/* Defines the conversion of a variant that converts one bit at a time, as a weighted sum. */
#ifndef MB_B2A_BIT_BY_BIT_H
#define MB_B2A_BIT_BY_BIT_H

#include "ring.h"

/* Defined by the variant: ring elements that add up to bit `position` of the masked word x. */
MB_INLINE void convert_bit(uint32_t *elements, const uint32_t *x, unsigned position, mb_pool *pool,
                           unsigned bits);

/* Moves one fresh mask from one element to another. The barriers keep masks from being summed first. */
MB_INLINE void remask_pair(uint32_t *gains, uint32_t *loses, mb_pool *pool, unsigned bits)
{
    uint32_t mask = ring_element(ring_draw_share(pool, bits), bits);

    *gains = mb_barrier(ring_add(*gains, mask));
    *loses = mb_barrier(ring_subtract(*loses, mask));
}

/* The linear refresh of elements 0 to `last`, whose masks gather in the last. */
MB_INLINE void remask_against_last(uint32_t *elements, unsigned last, mb_pool *pool, unsigned bits)
{
    MB_FOR_SHARES(i, last) remask_pair(&elements[last], &elements[i], pool, bits);
}

MB_INLINE void convert_values(uint32_t *z, const uint32_t *x, size_t count, unsigned bits,
                              unsigned input_bits)
{
    mb_pool pool = MB_EMPTY_POOL;
    uint32_t sum[NSHARES], bit[NSHARES];

    for (; count; count--, z += NSHARES, x += NSHARES) {
        mb_zero(sum, NSHARES);
        for (unsigned position = input_bits - 1;; position--) {
            convert_bit(bit, x, position, &pool, bits);
            if (position != input_bits - 1)
                MB_FOR_SHARES(i, NSHARES) bit[i] = ring_add(bit[i], sum[i]);
            if (position == 0)
                break;
            MB_FOR_SHARES(i, NSHARES) sum[i] = ring_add(bit[i], bit[i]);
        }
        MB_FOR_SHARES(i, NSHARES) z[i] = ring_share(bit[i], bits);
    }
}

RING_DEFINE_ON_VALUES(convert_values)

#endif
