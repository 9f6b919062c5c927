/* Defines mb_add for a variant that adds one value at a time. */
#ifndef MB_ADD_VALUE_BY_VALUE_H
#define MB_ADD_VALUE_BY_VALUE_H

#include "add.h"

/* Defined by the variant: the carry into each bit of x + y, given `sum` = x ^ y. */
MB_INLINE void find_carries(uint32_t *carries, const uint32_t *x, const uint32_t *y, const uint32_t *sum,
                            unsigned bits, unsigned shares);

MB_INLINE void add_values(uint32_t *z, const uint32_t *x, const uint32_t *y, size_t count, unsigned bits,
                          unsigned shares)
{
    uint32_t sum[NSHARES], carries[NSHARES];

    for (; count; count--, z += NSHARES, x += NSHARES, y += NSHARES) {
        mb_xor(sum, x, y, shares);
        find_carries(carries, x, y, sum, bits, shares);
        MB_FOR_SHARES(i, shares) z[i] = (sum[i] ^ carries[i]) & mb_low_bits(bits);
    }
}

void mb_add(uint32_t *z, const uint32_t *x, const uint32_t *y, size_t count, unsigned bits,
            unsigned shares)
{
    MB_SPECIALISE(add_values, shares, z, x, y, count, bits);
}

#endif
