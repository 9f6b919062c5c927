/* Arithmetic to one Boolean bit (DAn22 Algorithm 3): the AND of any predicate on each chunk of a value.
 * The register `hot` starts and ends each value as a sharing of one bit. Its single 1 is dropped, under
 * the mask, at the first chunk that fails. A predicate is a constant with bit t set if digit t passes. */
#ifndef MB_COMPARE_ONE_BIT_H
#define MB_COMPARE_ONE_BIT_H

#include "one_hot.h"

#define CHUNK MB_ONE_HOT_CHUNK_BITS

/* Where the last chunk of a value begins. */
MB_INLINE unsigned last_offset(unsigned width)
{
    return width > MB_ONE_HOT_LAST_BITS ? (width - MB_ONE_HOT_LAST_BITS + CHUNK - 1) / CHUNK * CHUNK : 0;
}

/* After a chunk is added: keeps the 1 if its digit passes, and moves it to the position of the carry
 * (Equation 18). Digits above the highest that passes need no folding, since gathering drops them. */
MB_INLINE void select_carry(uint32_t *hot, uint32_t predicate)
{
    MB_FOR_SHARES(i, NSHARES) {
        uint32_t share = hot[i] & predicate * mb_comb(1, 1u << CHUNK);
        _Pragma("GCC unroll 5")
        for (unsigned bit = 0; bit < CHUNK; bit++)
            share ^= predicate >> (1u << bit) ? share >> (1u << bit) : 0;
        hot[i] = mb_one_hot_gather(share, CHUNK);
    }
}

/* The last 1 to 5 bits may wrap around the register, since their carry is not needed. */
MB_INLINE void require_last(uint32_t *hot, const uint32_t *x, unsigned offset, unsigned bits, uint32_t predicate)
{
    mb_one_hot_add_chunks(hot, x, offset, bits);
    MB_FOR_SHARES(i, NSHARES) hot[i] = mb_one_hot_parities(hot[i] & predicate * mb_comb(1, 1u << bits)) & 1;
}

MB_INLINE uint32_t digits_below_two_to(unsigned bits)
{
    return mb_low_bits(1u << bits);
}

/* hot &= x mod 2^width < 2^free_bits, for constants with free_bits < width (Equations 22 and 25). */
MB_INLINE void require_below(uint32_t *hot, const uint32_t *x, unsigned width, unsigned free_bits)
{
    unsigned last = last_offset(width);

    for (unsigned offset = 0; offset < last; offset += CHUNK) {
        mb_one_hot_add_chunks(hot, x, offset, CHUNK);
        if (offset + CHUNK <= free_bits)
            select_carry(hot, digits_below_two_to(CHUNK));
        else if (offset < free_bits)
            select_carry(hot, digits_below_two_to(free_bits % CHUNK));
        else
            select_carry(hot, digits_below_two_to(0));
    }
    require_last(hot, x, last, width - last, digits_below_two_to(free_bits > last ? free_bits - last : 0));
}

/* hot &= bit, since Boolean shares of a bit are arithmetic ones modulo 2 (section 6.2). */
MB_INLINE void require_bit(uint32_t *hot, const uint32_t *bit)
{
    require_last(hot, bit, 0, 1, 1u << 1);
}

#endif
