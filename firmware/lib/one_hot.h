/* A masked 32-bit register with a single 1, whose position encodes a small number (DAn22).
 * Only the rotation mixes shares; everything else is linear and works on one share. */
#ifndef MB_ONE_HOT_H
#define MB_ONE_HOT_H

#include "masked.h"

#define MB_ONE_HOT_LAST_BITS 5
/* The widest chunk whose NSHARES shares and incoming carry cannot add up to 32. */
#define MB_ONE_HOT_CHUNK_BITS (NSHARES > 8 ? 1 : NSHARES > 4 ? 2 : NSHARES > 2 ? 3 : NSHARES > 1 ? 4 : 5)

/* Sets the register to encode 0. */
MB_INLINE void mb_one_hot_start(uint32_t *hot)
{
    mb_zero(hot, NSHARES);
    hot[0] = 1;
}

/* One step of Algorithm 2: rotates left by one share's amount, then remasks. Draws NSHARES - 1 words. */
MB_INLINE void mb_one_hot_rotate(uint32_t *hot, uint32_t amount)
{
    MB_FOR_SHARES(i, NSHARES) hot[i] = hot[i] << (amount & 31) | hot[i] >> (-amount & 31);
    MB_UNROLL
    for (unsigned i = 1; i < NSHARES; i++) {
        uint32_t mask = mb_random();
        hot[i] = mb_barrier(hot[i] ^ mask);
        hot[0] = mb_barrier(hot[0] ^ mask);
    }
}

/* Algorithm 2: rotates by the chunk of every share of x at `offset`, which adds those chunks to the
 * encoded number. Draws NSHARES * (NSHARES - 1) words. */
MB_INLINE void mb_one_hot_add_chunks(uint32_t *hot, const uint32_t *x, unsigned offset, unsigned bits)
{
    MB_FOR_SHARES(i, NSHARES) mb_one_hot_rotate(hot, x[i] >> offset & mb_low_bits(bits));
}

/* A word with `run` ones at the bottom of every `period` bits; `period` is a power of two up to 32. */
MB_INLINE uint32_t mb_comb(unsigned run, unsigned period)
{
    return UINT32_MAX / mb_low_bits(period) * mb_low_bits(run);
}

/* One share of (position mod 2^bits), for a constant `bits` up to 5. Bit b is the parity of the
 * positions that have bit b set (Algorithm 6); the folds leave that parity at position 2^b. */
MB_INLINE uint32_t mb_one_hot_digit(uint32_t share, unsigned bits)
{
    uint32_t digit = 0;

    _Pragma("GCC unroll 5")
    for (unsigned b = 0; b < 5; b++) {
        unsigned half = 16 >> b;
        share ^= share >> half & (half >> bits ? UINT32_MAX : mb_comb(half, 2 * half));
    }
    _Pragma("GCC unroll 5")
    for (unsigned b = 0; b < bits; b++)
        digit |= share >> ((1u << b) - b) & 1u << b;
    return digit;
}

/* Moves bit c * 2^bits of one share to bit c, for each c below NSHARES, and clears the others. */
MB_INLINE uint32_t mb_one_hot_gather(uint32_t share, unsigned bits)
{
    unsigned period = 1u << bits;

    share &= mb_comb(1, period);
    _Pragma("GCC unroll 4")
    for (unsigned step = 0; step < 5 - bits; step++)
        share = (share ^ share >> ((period - 1) << step)) & mb_comb(2u << step, period * 2 << step);
    return share;
}

/* One share of the register that encodes position / 2^bits: the carry into the next chunk. */
MB_INLINE uint32_t mb_one_hot_carry(uint32_t share, unsigned bits)
{
    _Pragma("GCC unroll 5")
    for (unsigned b = 0; b < bits; b++)
        share ^= share >> (1u << b);
    return mb_one_hot_gather(share, bits);
}

/* Bit t is the parity of bits t to 31. Bit 0 of it is one share of "the 1 is among these bits". */
MB_INLINE uint32_t mb_one_hot_parities(uint32_t share)
{
    _Pragma("GCC unroll 5")
    for (unsigned b = 0; b < 5; b++)
        share ^= share >> (1u << b);
    return share;
}

/* The next two serve a chunk of any radix with radix * NSHARES <= 32 (section 4.1). */

/* One share of function[position mod radix], for any table of `radix` words (Equation 12). */
MB_INLINE uint32_t mb_one_hot_apply(uint32_t share, unsigned radix, const uint32_t *function)
{
    uint32_t digits = 0, result = 0;

    MB_FOR_SHARES(carry, NSHARES) digits ^= share >> carry * radix;
    for (unsigned digit = 0; digit < radix; digit++)
        result ^= function[digit] * mb_barrier(digits >> digit & 1);
    return result;
}

/* One share of the register that encodes position / radix (Equation 11). */
MB_INLINE uint32_t mb_one_hot_carry_in_radix(uint32_t share, unsigned radix)
{
    uint32_t parities = mb_one_hot_parities(share), at_least = 0;

    MB_FOR_SHARES(carry, NSHARES) at_least |= (parities >> carry * radix & 1) << carry;
    return at_least ^ at_least >> 1;
}

#endif
