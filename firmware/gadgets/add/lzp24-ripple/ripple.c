#include "and.h"
#include "value_by_value.h"

/* carry' = x ^ ((x ^ y) & (x ^ carry)), one bit at a time. */
MB_INLINE void find_carries(uint32_t *carries, const uint32_t *x, const uint32_t *y, const uint32_t *sum,
                            unsigned bits, unsigned shares)
{
    uint32_t differs[NSHARES], product[NSHARES];

    (void)y;
    mb_zero(carries, shares);
    for (uint32_t bit = 1; --bits; bit <<= 1) {
        MB_FOR_SHARES(i, shares) differs[i] = (x[i] ^ carries[i]) & bit;
        mb_and(product, sum, differs, shares);
        MB_FOR_SHARES(i, shares) carries[i] |= ((x[i] ^ product[i]) & bit) << 1;
    }
}
