#include "and.h"
#include "rounds.h"

/* On one half of a row's lanes. ~b & c is (b & c) ^ c, which spares a negated copy of b. */
MB_INLINE void chi_half_row(uint32_t *restrict row, const uint32_t *restrict mixed)
{
    FOR_FIVE(x)
        mb_and(MB_AT(row, 2 * x), MB_AT(mixed, 2 * ((x + 1) % 5)), MB_AT(mixed, 2 * ((x + 2) % 5)), NSHARES);
    MB_SHARE_BY_SHARE(i, NSHARES) {
        const MB_UNCACHED uint32_t *words = mixed + i;
        MB_UNCACHED uint32_t *products = row + i;

        FOR_FIVE(x) *MB_AT(products, 2 * x) ^= *MB_AT(words, 2 * x) ^ *MB_AT(words, 2 * ((x + 2) % 5));
    }
}

MB_INLINE void chi(uint32_t *restrict state, const uint32_t *restrict mixed)
{
    for (unsigned row = 0; row < MB_KECCAK_WORDS; row += 10)
        for (unsigned half = row; half < row + 2; half++)
            chi_half_row(MB_AT(state, half), MB_AT(mixed, half));
}
