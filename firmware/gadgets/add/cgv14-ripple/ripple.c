#include "and.h"
#include "value_by_value.h"

/* carry' = (x & y) ^ (carry & (x ^ y)): the first product for all bits at once, the second bit by bit. */
MB_INLINE void find_carries(uint32_t *carries, const uint32_t *x, const uint32_t *y, const uint32_t *sum,
                            unsigned bits, unsigned shares)
{
    uint32_t generate[NSHARES], carry[NSHARES], product[NSHARES];

    mb_and(generate, x, y, shares);
    mb_zero(carries, shares);
    mb_zero(carry, shares);
    for (uint32_t bit = 1; --bits; bit <<= 1) {
        mb_and(product, carry, sum, shares);
        MB_FOR_SHARES(i, shares) {
            carry[i] = ((generate[i] ^ product[i]) & bit) << 1;
            carries[i] |= carry[i];
        }
    }
}
