/* Arithmetic to one Boolean bit (DAn22 Algorithm 3). The register `hot` starts and ends each test as a
 * sharing of one bit. Its single 1 is dropped, under the mask, at the first chunk that fails. */
#ifndef MB_COMPARE_ONE_BIT_H
#define MB_COMPARE_ONE_BIT_H

#include "one_hot.h"

#define CHUNK MB_ONE_HOT_CHUNK_BITS

/* Algorithm 2: adds the bits under `chunk_mask` of every share of x >> offset to the position. */
MB_INLINE void add_chunks(uint32_t *hot, const uint32_t *x, unsigned offset, uint32_t chunk_mask)
{
    MB_FOR_SHARES(i, NSHARES) mb_one_hot_rotate(hot, x[i] >> offset & chunk_mask);
}

/* Keeps the 1 if its digit is below 2^free_bits, and moves it to the carry's position (Equation 18). */
MB_INLINE void select_carry(uint32_t *hot, unsigned free_bits)
{
    MB_FOR_SHARES(i, NSHARES) {
        uint32_t share = hot[i];
        _Pragma("GCC unroll 5")
        for (unsigned bit = 0; bit < free_bits; bit++)
            share ^= share >> (1u << bit);
        hot[i] = mb_one_hot_gather(share, CHUNK);
    }
}

/* Keeps the 1 if it is at one of `positions`, and moves it to position 0. */
MB_INLINE void select_last(uint32_t *hot, uint32_t positions)
{
    MB_FOR_SHARES(i, NSHARES) {
        uint32_t share = hot[i] & positions;
        _Pragma("GCC unroll 5")
        for (unsigned half = 16; half; half /= 2)
            share ^= share >> half;
        hot[i] = share & 1;
    }
}

/* hot &= x mod 2^width < 2^free_bits, for constants with free_bits < width (Equations 22 and 25). */
MB_INLINE void require_below(uint32_t *hot, const uint32_t *x, unsigned width, unsigned free_bits)
{
    unsigned chunks = width > MB_ONE_HOT_LAST_BITS ? (width - MB_ONE_HOT_LAST_BITS + CHUNK - 1) / CHUNK : 0;
    unsigned last = chunks * CHUNK, free_in_last = free_bits > last ? free_bits - last : 0;

    for (unsigned offset = 0; offset < last; offset += CHUNK) {
        add_chunks(hot, x, offset, mb_low_bits(CHUNK));
        if (offset + CHUNK <= free_bits)
            select_carry(hot, CHUNK);
        else if (offset < free_bits)
            select_carry(hot, free_bits % CHUNK);
        else
            select_carry(hot, 0);
    }
    /* The last chunk may wrap around the register, since its carry is not needed. */
    add_chunks(hot, x, last, mb_low_bits(MB_ONE_HOT_LAST_BITS));
    select_last(hot, mb_comb(1u << free_in_last, 1u << (width - last)));
}

/* hot &= bit, since Boolean shares of a bit are arithmetic ones modulo 2 (section 6.2). */
MB_INLINE void require_bit(uint32_t *hot, const uint32_t *bit)
{
    add_chunks(hot, bit, 0, 1);
    select_last(hot, ~mb_comb(1, 2));
}

#endif
