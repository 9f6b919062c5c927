#include "a2b.h"
#include "add.h"
#include "and.h"

/* Adds `addend`, as the new last share, to a carry-save pair whose last shares are still zero. */
MB_INLINE void absorb(uint32_t *sum, uint32_t *carry, uint32_t addend, unsigned shares)
{
    uint32_t half_sum[NSHARES], differs[NSHARES], product[NSHARES];
    unsigned last = shares - 1;

    MB_FOR_SHARES(i, last) {
        half_sum[i] = sum[i] ^ carry[i];
        differs[i] = sum[i];
    }
    half_sum[last] = 0;
    differs[last] = addend;
    mb_and(product, half_sum, differs, shares);
    MB_FOR_SHARES(i, last) {
        carry[i] = (sum[i] ^ product[i]) << 1;
        sum[i] = half_sum[i];
    }
    carry[last] = product[last] << 1;
    sum[last] = addend;
}

/* Arithmetic share i enters as Boolean share i, so that no share changes its index. */
MB_INLINE void to_carry_save(uint32_t *sum, uint32_t *carry, const uint32_t *x)
{
    sum[0] = x[0];
    carry[0] = 0;
#if NSHARES > 1
    sum[1] = 0;
    carry[1] = x[1];
#endif
    MB_UNROLL
    for (unsigned shares = 3; shares <= NSHARES; shares++)
        absorb(sum, carry, x[shares - 1], shares);
}

void mb_a2b(uint32_t *z, const uint32_t *x, size_t count, unsigned bits)
{
    uint32_t sums[MB_WORDS(MB_BLOCK)], carries[MB_WORDS(MB_BLOCK)];

    for (size_t first = 0; first < count; first += MB_BLOCK) {
        unsigned values = mb_min(count - first, MB_BLOCK);
        for (unsigned i = 0; i < values; i++)
            to_carry_save(MB_AT(sums, i), MB_AT(carries, i), MB_AT(x, first + i));
        mb_add(MB_AT(z, first), sums, carries, values, bits, NSHARES);
    }
}
