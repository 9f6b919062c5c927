#include "add.h"
#include "and.h"

/* carry' = (x & y) ^ (carry & (x ^ y)); the lowest bit has no carry, so it needs one AND only. */
MB_INLINE void add_slices(uint32_t *z, const uint32_t *x, const uint32_t *y, unsigned bits, unsigned shares)
{
    uint32_t carry[NSHARES], sum[NSHARES], generate[NSHARES], propagated[NSHARES];

    mb_zero(carry, shares);
    mb_zero(propagated, shares);
    for (unsigned bit = 0; bit + 1 < bits; bit++, z += NSHARES, x += NSHARES, y += NSHARES) {
        mb_xor(sum, x, y, shares);
        mb_and(generate, x, y, shares);
        if (bit)
            mb_and(propagated, carry, sum, shares);
        mb_xor(z, sum, carry, shares);
        mb_xor(carry, generate, propagated, shares);
    }
    MB_FOR_SHARES(i, shares) z[i] = x[i] ^ y[i] ^ carry[i];
}

void mb_add_slices(uint32_t *z, const uint32_t *x, const uint32_t *y, unsigned bits, unsigned shares)
{
    MB_SPECIALISE(add_slices, shares, z, x, y, bits);
}
