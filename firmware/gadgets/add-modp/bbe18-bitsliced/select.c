/* Computes both x + y and x + y - q, and lets the sign of the second select between them. */
#include "add_modp.h"
#include "and.h"
#include "mod_q_slices.h"
#include "refresh.h"

MB_INLINE void add_slices(uint32_t *z, const uint32_t *x, const uint32_t *y, unsigned shares)
{
    uint32_t sum[MB_WORDS(MB_SIGNED_BITS)], reduced[MB_WORDS(MB_SIGNED_BITS)];
    uint32_t *negative = MB_AT(reduced, MB_Q_BITS), not_negative[NSHARES], kept[NSHARES];

    mb_add_widened_slices(sum, x, y, reduced, shares);
    mb_subtract_q_slices(reduced, sum, reduced, shares);
    mb_copy(not_negative, negative, shares);
    mb_refresh(negative, shares);
    mb_refresh(not_negative, shares);
    not_negative[0] = ~not_negative[0];
    for (unsigned bit = 0; bit < MB_Q_BITS; bit++, z += NSHARES) {
        mb_and(z, MB_AT(sum, bit), negative, shares);
        mb_and(kept, MB_AT(reduced, bit), not_negative, shares);
        mb_xor(z, z, kept, shares);
    }
}

void mb_add_modp_slices(uint32_t *z, const uint32_t *x, const uint32_t *y, unsigned shares)
{
    MB_SPECIALISE(add_slices, shares, z, x, y);
}
