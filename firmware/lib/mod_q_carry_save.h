/* What LZP24's adder and conversion modulo q share. They compute x + y + 2^k - q on k + 1 bits,
 * whose top one is clear exactly where q must be added back. */
#ifndef MB_MOD_Q_CARRY_SAVE_H
#define MB_MOD_Q_CARRY_SAVE_H

#include "../gadgets/add/add.h"
#include "../gadgets/and/and.h"
#include "mod_q.h"

#define MB_Q_COMPLEMENT ((1u << MB_Q_BITS) - MB_Q)

/* Algorithm 5: sum + carry = a + b + c. The outputs may be any of the inputs. */
MB_INLINE void mb_carry_save(uint32_t *sum, uint32_t *carry, const uint32_t *a, const uint32_t *b,
                             const uint32_t *c, unsigned shares)
{
    uint32_t a_xor_b[NSHARES], a_xor_c[NSHARES], product[NSHARES];

    mb_xor(a_xor_b, a, b, shares);
    mb_xor(a_xor_c, a, c, shares);
    mb_and(product, a_xor_b, a_xor_c, shares);
    MB_FOR_SHARES(i, shares) {
        uint32_t majority = a[i] ^ product[i];
        sum[i] = a_xor_b[i] ^ c[i];
        carry[i] = majority << 1;
    }
}

/* For each of `count` values, q if bit k of u is clear and otherwise 0. */
MB_INLINE void mb_q_unless_top_bit(uint32_t *z, const uint32_t *u, unsigned count, unsigned shares)
{
    for (; count; count--, z += NSHARES, u += NSHARES)
        MB_FOR_SHARES(i, shares) z[i] = mb_barrier((u[i] >> MB_Q_BITS ^ (i == 0)) & 1) * MB_Q;
}

/* Turns `count` carry-save pairs of x + y + 2^k - q into x + y mod q. Changes the pairs. */
MB_INLINE void mb_resolve_carry_save(uint32_t *z, uint32_t *sums, uint32_t *carries, unsigned count,
                                     unsigned shares)
{
    mb_add(sums, sums, carries, count, MB_Q_BITS + 1, shares);
    mb_q_unless_top_bit(carries, sums, count, shares);
    mb_add(z, carries, sums, count, MB_Q_BITS, shares);
}

#endif
