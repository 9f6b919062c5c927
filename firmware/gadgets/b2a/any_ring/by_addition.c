/* Draws all arithmetic shares but the last, subtracts them from x under Boolean masks, and unmasks
 * the difference as the last share. It works on slices if BITSLICED and otherwise on values, and
 * refreshes each word REFRESHES times before it is unmasked. */
#include "refresh.h"
#include "ring.h"
#include "ring_circuits.h"
#include "transpose.h"

#define LAST (NSHARES - 1)

/* Draws the negated shares, which are as uniform as the shares; the last is 0. */
MB_INLINE void draw_negated(uint32_t *z, unsigned count, mb_pool *pool, unsigned bits)
{
    for (unsigned i = 0; i != LAST; i++) {
        for (unsigned value = 0; value < count; value++)
            MB_AT(z, value)[i] = ring_draw_share(pool, bits);
    }
    for (unsigned value = 0; value < count; value++)
        MB_AT(z, value)[LAST] = 0;
}

MB_INLINE void negate_drawn(uint32_t *z, unsigned count, unsigned bits)
{
    for (; count; count--, z += NSHARES) {
        for (unsigned i = 0; i != LAST; i++)
            z[i] = ring_share(ring_subtract(0, ring_element(z[i], bits)), bits);
    }
}

/* The barriers keep the shares from being summed in an order that cancels the fresh masks. */
MB_INLINE uint32_t refresh_and_unmask(uint32_t *x)
{
    uint32_t value = 0;

    for (unsigned round = 0; round < REFRESHES; round++)
        mb_refresh(x, NSHARES);
    MB_FOR_SHARES(i, NSHARES) value = mb_barrier(value ^ x[i]);
    return value;
}

#if BITSLICED
MB_INLINE void convert(uint32_t *z, const uint32_t *slices, unsigned count, unsigned bits,
                       unsigned input_bits)
{
    uint32_t difference[MB_WORDS(RING_MAX_BITS)], widened[MB_WORDS(RING_MAX_BITS)];
    mb_pool pool = MB_EMPTY_POOL;

    draw_negated(z, count, &pool, bits);
    circuit_a2b_to_slices(difference, z, count, bits);
    /* Unused positions are cleared: no drawn share covers them, so they would be unmasked. */
    for (unsigned bit = 0; bit < input_bits; bit++)
        MB_FOR_SHARES(i, NSHARES) MB_AT(widened, bit)[i] = MB_AT(slices, bit)[i] & mb_low_bits(count);
    for (unsigned bit = input_bits; bit < bits; bit++)
        mb_zero(MB_AT(widened, bit), NSHARES);
    circuit_add_slices(difference, difference, widened, bits);
    for (unsigned bit = 0; bit < bits; bit++)
        *MB_AT(difference, bit) = refresh_and_unmask(MB_AT(difference, bit));
    negate_drawn(z, count, bits);
    mb_unslice(z + LAST, difference, count, bits, 1);
}

RING_DEFINE_ON_SLICES(convert)
#else
MB_INLINE void convert(uint32_t *z, const uint32_t *x, size_t count, unsigned bits, unsigned input_bits)
{
    uint32_t difference[MB_WORDS(MB_BLOCK)], inputs[MB_WORDS(MB_BLOCK)];
    mb_pool pool = MB_EMPTY_POOL;

    for (size_t first = 0; first < count; first += MB_BLOCK) {
        unsigned values = mb_min(count - first, MB_BLOCK);
        uint32_t *block = MB_AT(z, first);

        for (unsigned i = 0; i < MB_WORDS(values); i++)
            inputs[i] = MB_AT(x, first)[i] & mb_low_bits(input_bits);
        draw_negated(block, values, &pool, bits);
        circuit_a2b(difference, block, values, bits);
        circuit_add(difference, difference, inputs, values, bits);
        negate_drawn(block, values, bits);
        for (unsigned value = 0; value < values; value++)
            MB_AT(block, value)[LAST] = refresh_and_unmask(MB_AT(difference, value));
    }
}

RING_DEFINE_ON_VALUES(convert)
#endif
