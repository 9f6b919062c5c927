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

/* One share of 1 to 32 words. As a function it keeps its constants in registers, which a wash would clear. */
MB_ON_ONE_SHARE void rescale_share(uint32_t *restrict z, const uint32_t *x, unsigned count, unsigned width, uint32_t half) {
    MB_FOR_VALUES(i, count, *MB_AT(z, i) = (MB_Q % 2 ? mb_mod_q_rescale(*MB_AT(x, i), width) : *MB_AT(x, i)) + half);
}

/* 1 to 32 masked words. Share 0 gets the half that makes truncation round. */
MB_INLINE void to_fixed_point(uint32_t *z, const uint32_t *x, unsigned count, unsigned bits) {
    unsigned fraction = fraction_bits(bits);

    MB_SHARE_BY_SHARE(i, NSHARES) rescale_share(z + i, x + i, count, bits + fraction, i ? 0 : (1u << fraction) >> 1);
}

#endif
