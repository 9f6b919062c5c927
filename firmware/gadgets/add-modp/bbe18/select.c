/* Computes both x + y and x + y - q, and lets the sign of the second select between them. */
#include "add.h"
#include "and.h"
#include "block_by_block.h"
#include "mod_q.h"
#include "refresh.h"

/* z = candidate where the sign of `reduced` differs from `unless`, and otherwise 0. */
MB_INLINE void keep(uint32_t *z, const uint32_t *candidate, const uint32_t *reduced, uint32_t unless,
                    unsigned shares)
{
    uint32_t selector[NSHARES];

    MB_FOR_SHARES(i, shares) selector[i] = reduced[i] >> MB_Q_BITS;
    mb_refresh(selector, shares);
    selector[0] ^= unless;
    MB_FOR_SHARES(i, shares) selector[i] = -(selector[i] & 1);
    mb_and(z, candidate, selector, shares);
}

MB_INLINE void add_block(uint32_t *z, const uint32_t *x, const uint32_t *y, unsigned count, unsigned shares)
{
    uint32_t sums[MB_WORDS(MB_BLOCK)], reduced[MB_WORDS(MB_BLOCK)];
    uint32_t if_negative[NSHARES], otherwise[NSHARES];

    mb_add(sums, x, y, count, MB_Q_BITS + 1, shares);
    for (unsigned value = 0; value < count; value++) {
        mb_zero(MB_AT(reduced, value), shares);
        *MB_AT(reduced, value) = (2u << MB_Q_BITS) - MB_Q;
    }
    mb_add(reduced, sums, reduced, count, MB_Q_BITS + 1, shares);
    for (unsigned value = 0; value < count; value++, z += NSHARES) {
        keep(if_negative, MB_AT(sums, value), MB_AT(reduced, value), 0, shares);
        keep(otherwise, MB_AT(reduced, value), MB_AT(reduced, value), 1, shares);
        MB_FOR_SHARES(i, shares) z[i] = (if_negative[i] ^ otherwise[i]) & mb_low_bits(MB_Q_BITS);
    }
}
