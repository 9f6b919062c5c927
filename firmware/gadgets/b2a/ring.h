/* The integers modulo 2^bits, for the sources in any_ring/, which `b2a-modp` builds too.
 * An element sits in the top bits of its word, so sums wrap and leave no unmasked carry behind. */
#ifndef MB_B2A_RING_H
#define MB_B2A_RING_H

#include "../../lib/draw.h"
#include "b2a.h"

#define RING_SLICES(bits) (bits)
#define RING_MAX_SLICES RING_SLICES(32)

/* Define an entry point of the family as a call of `body(z, x, count, bits, input_bits)`. */
#define RING_DEFINE_ON_VALUES(body)                                                               \
    void mb_b2a(uint32_t *z, const uint32_t *x, size_t count, unsigned bits, unsigned input_bits) \
    {                                                                                             \
        body(z, x, count, bits, input_bits);                                                      \
    }
#define RING_DEFINE_ON_SLICES(body)                                                             \
    void mb_b2a_from_slices(uint32_t *z, const uint32_t *slices, unsigned count, unsigned bits, \
                            unsigned input_bits)                                                \
    {                                                                                           \
        body(z, slices, count, bits, input_bits);                                               \
    }

MB_INLINE uint32_t ring_element(uint32_t share, unsigned bits)
{
    return share << (32 - bits);
}

MB_INLINE uint32_t ring_share(uint32_t element, unsigned bits)
{
    return element >> (32 - bits);
}

MB_INLINE uint32_t ring_draw_share(mb_pool *pool, unsigned bits)
{
    return mb_draw_mod_2k(pool, bits);
}

MB_INLINE uint32_t ring_add(uint32_t left, uint32_t right)
{
    return left + right;
}

MB_INLINE uint32_t ring_subtract(uint32_t left, uint32_t right)
{
    return left - right;
}

#endif
