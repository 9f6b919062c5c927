/* Draws all arithmetic shares but the last, subtracts them from x under Boolean masks, and unmasks
 * the difference as the last share. It works on slices if BITSLICED and otherwise on values, and
 * refreshes each word REFRESHES times before it is unmasked. */
#include "refresh.h"
#include "ring.h"
#include "transpose.h"
#ifdef SKIP_ZERO_SHARE
#include "tuned/ring_circuits.h"
#else
#include "ring_circuits.h"
#endif

#define LAST (NSHARES - 1)
static const unsigned drawn_shares = LAST;

/* Draws the negated shares, which are as uniform as the shares; the last is 0. */
MB_INLINE void draw_negated(uint32_t *z, unsigned count, unsigned bits)
{
    MB_SHARE_BY_SHARE(i, drawn_shares) {
        mb_pool pool = MB_EMPTY_POOL;

        for (unsigned value = 0; value < count; value++)
            MB_AT(z, value)[i] = mb_drawn_share(ring_draw_share(&pool, bits), i);
        mb_wash_memory(&pool, sizeof pool);
        mb_wash_stack(MB_DRAW_FRAME_BYTES);
    }
    for (unsigned value = 0; value < count; value++)
        MB_AT(z, value)[LAST] = 0;
}

MB_INLINE void negate_drawn(uint32_t *z, unsigned count, unsigned bits)
{
    MB_FOR_WORDS_AND_SHARES(value, count, i, drawn_shares)
        MB_AT(z, value)[i] = ring_share(ring_subtract(0, ring_element(MB_AT(z, value)[i], bits)), bits);
}

/* Every refresh of two shares is one mask, which costs less than a call. */
MB_INLINE void refresh(uint32_t *x)
{
    if (NSHARES == 2 && MB_HARDENED)
        mb_remask_pair(&x[0], &x[1]);
    else
        mb_refresh(x, NSHARES);
}

/* Leaves the value of each word in the first share of the same word of z. Once refreshed, the shares
 * tell no more than that value, so they may meet; the barriers keep the fresh masks from cancelling. */
MB_INLINE void refresh_and_unmask(uint32_t *z, uint32_t *x, unsigned words)
{
    for (unsigned word = 0; word < words; word++)
        for (unsigned round = 0; round < REFRESHES; round++)
            refresh(MB_AT(x, word));
    MB_UNROLL_BY(4) for (unsigned word = 0; word < words; word++) {
        uint32_t value = 0;

        MB_FOR_SHARES_UNWASHED(i, NSHARES) value = mb_barrier(value ^ MB_AT(x, word)[i]);
        *MB_AT(z, word) = mb_last_share(value, LAST);
    }
    mb_wash();
}

#if SHORT_CUT_FOR_FEW_BITS && NSHARES > 1
#include "tuned/few_bits.h"
#endif

#if BITSLICED
MB_INLINE void convert(uint32_t *z, const uint32_t *slices, unsigned count, unsigned bits,
                       unsigned input_bits)
{
#ifdef FEW_BITS
    if (input_bits <= FEW_BITS) {
        convert_few_bits(z, slices, count, input_bits);
        return;
    }
#endif
    MB_LOCAL_UP_TO(difference, RING_MAX_SLICES, RING_SLICES(bits));
    MB_LOCAL_UP_TO(widened, RING_MAX_SLICES, RING_SLICES(bits));

    draw_negated(z, count, bits);
    /* Unused positions are cleared: no drawn share covers them, so they would be unmasked. */
    MB_FOR_WORDS_AND_SHARES(bit, input_bits, i, NSHARES)
        MB_AT(widened, bit)[i] = MB_AT(slices, bit)[i] & mb_low_bits(count);
    for (unsigned bit = input_bits; bit < bits; bit++)
        mb_zero(MB_AT(widened, bit), NSHARES);
    circuit_add_drawn(difference, z, count, widened, bits);
    refresh_and_unmask(difference + LAST, difference, bits);
    negate_drawn(z, count, bits);
    mb_unslice(z + LAST, difference + LAST, count, bits, 1);
}

RING_DEFINE_ON_SLICES(convert)
#else
MB_INLINE void convert(uint32_t *z, const uint32_t *x, size_t count, unsigned bits, unsigned input_bits)
{
    MB_LOCAL(difference, MB_BLOCK);
    MB_LOCAL(inputs, MB_BLOCK);

    for (size_t first = 0; first < count; first += MB_BLOCK) {
        unsigned values = mb_min(count - first, MB_BLOCK);
        uint32_t *block = MB_AT(z, first);

        for (unsigned i = 0; i < MB_WORDS(values); i++)
            inputs[i] = MB_AT(x, first)[i] & mb_low_bits(input_bits);
        draw_negated(block, values, bits);
        circuit_a2b(difference, block, values, bits);
        circuit_add(difference, difference, inputs, values, bits);
        negate_drawn(block, values, bits);
        refresh_and_unmask(block + LAST, difference, values);
    }
}

RING_DEFINE_ON_VALUES(convert)
#endif
