/* Turns compression into dropping bits: the result is the top `bits` bits of a sharing modulo a
 * power of two, which has that many bits and a fraction below them. */
#ifndef MB_COMPRESS_FIXED_POINT_H
#define MB_COMPRESS_FIXED_POINT_H

#include "../../lib/mod_q.h"
#include "compress.h"

/* Modulo an odd q, no x * 2^bits / q is within 1 / 2q of a tie. Each share errs by less than half of
 * the last place, so ceil(log2(q * NSHARES)) bits of fraction round every sharing rightly. */
MB_INLINE unsigned fraction_bits(unsigned bits)
{
    return MB_Q % 2 ? 32u - __builtin_clz(MB_Q * NSHARES - 1) : MB_Q_BITS - bits;
}

/* `count` masked words. Share 0 gets the half that makes truncation round. */
MB_INLINE void to_fixed_point(uint32_t *z, const uint32_t *x, unsigned count, unsigned bits)
{
    unsigned fraction = fraction_bits(bits);

    MB_FOR_WORDS_AND_SHARES(value, count, i, NSHARES) {
        uint32_t share = MB_AT(x, value)[i], half = i ? 0 : (1u << fraction) >> 1;

        MB_AT(z, value)[i] = (MB_Q % 2 ? mb_mod_q_rescale(share, bits + fraction) : share) + half;
    }
}

#endif
