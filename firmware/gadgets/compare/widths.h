/* Brings both designs to shares modulo a power of two whose top bits are the compressed coefficient. */
#ifndef MB_COMPARE_WIDTHS_H
#define MB_COMPARE_WIDTHS_H

#include "../../lib/mod_q.h"
#include "compare.h"

#define CEIL_LOG2(value) (32u - __builtin_clz((value) - 1))

#if MB_DESIGN_KYBER
/* f. Flooring each share loses less than NSHARES in all, and no scaled coefficient is within
 * 2^f / 2q of a boundary, so 2^f >= 2q (NSHARES - 1) is exact for every sharing. */
#define FRACTION_BITS CEIL_LOG2(2 * MB_Q * (NSHARES > 1 ? NSHARES - 1 : 1))
#define U_WIDTH (MB_U_BITS + FRACTION_BITS)
#define V_WIDTH (MB_V_BITS + FRACTION_BITS)
/* Added to one share, it turns flooring into rounding. */
#define ROUNDING (1u << (FRACTION_BITS - 1))

/* floor(share * 2^width / q), for a share below q and a width up to 32. The reciprocal is rounded up,
 * by less than 2^-20 in the result, and no other quotient is within 1 / q of a whole number. */
MB_INLINE uint32_t scale(uint32_t share, unsigned width)
{
    return (uint32_t)(share * (UINT64_MAX / MB_Q + 1) >> 32) >> (32 - width);
}
#else
#define U_WIDTH MB_Q_BITS
#define V_WIDTH CEIL_LOG2(MB_V_MODULUS)
#define ROUNDING 0

MB_INLINE uint32_t scale(uint32_t share, unsigned width)
{
    (void)width;
    return share;
}
#endif

/* Scales one value, and adds a public `offset` to it. */
MB_INLINE void scale_value(uint32_t *z, const uint32_t *x, unsigned width, uint32_t offset)
{
    MB_FOR_SHARES(i, NSHARES) z[i] = scale(x[i], width);
    z[0] += offset;
}

#endif
