/* Arithmetic on one share modulo the compile-time MB_MODULUS (q, at most 2^16), without a branch
 * or a division. Every / and % here has constant operands, so the compiler evaluates it. */
#ifndef MB_MOD_Q_H
#define MB_MOD_Q_H

#include "masked.h"

#define MB_Q ((uint32_t)MB_MODULUS)
/* k: the bits that hold any value below q. */
#define MB_Q_BITS (32u - __builtin_clz(MB_Q - 1))

/* From [-q, q) in two's complement to [0, q). The barrier keeps it from becoming a branch. */
MB_INLINE uint32_t mb_mod_q_lift(uint32_t value)
{
    return value + (MB_Q & mb_barrier((int32_t)value >> 31));
}

/* Operands and results are in [0, q). */
MB_INLINE uint32_t mb_mod_q_add(uint32_t left, uint32_t right)
{
    return mb_mod_q_lift(left + right - MB_Q);
}

MB_INLINE uint32_t mb_mod_q_subtract(uint32_t left, uint32_t right)
{
    return mb_mod_q_lift(left - right);
}

/* Replaces one share x of `count` masked words with minuend - x. All are in [0, q). */
MB_INLINE void mb_subtract_shares_from(uint32_t minuend, uint32_t *x, unsigned count)
{
    _Pragma("GCC unroll 4") for (unsigned i = 0; i < count; mb_end_pass(), i++)
        *MB_AT(x, i) = mb_mod_q_subtract(minuend, *MB_AT(x, i));
}

/* Any word modulo q (Barrett): the estimated quotient is the true one or 1 less. */
MB_INLINE uint32_t mb_mod_q_reduce(uint32_t value)
{
    uint32_t quotient = (uint64_t)value * mb_barrier((1ull << 32) / MB_Q) >> 32;

    return mb_mod_q_lift(value - quotient * MB_Q - MB_Q);
}

/* round(share * 2^bits / q) mod 2^bits, for an odd q, a share below q and 1 to 32 bits. The rounded
 * reciprocal errs by less than 2^-17 in all, and no quotient is within 1 / 2q of a tie. */
MB_INLINE uint32_t mb_mod_q_rescale(uint32_t share, unsigned bits)
{
    const uint64_t reciprocal = UINT64_MAX / MB_Q + (UINT64_MAX % MB_Q >= MB_Q / 2);
    uint64_t half = (uint64_t)(0x80000000u >> (bits - 1)) << 31;

    return (uint32_t)((share * reciprocal + half) >> 32) >> (32 - bits);
}

#endif
