/* Does a masked re-encryption, not yet compressed, compress to a public ciphertext?
 *
 * Start, give every block of 32 coefficients to mb_compare_u or mb_compare_v in any order, and finish.
 * `x` is 32 values with arithmetic shares, and is left as it is. `expected` is their 32 public
 * coefficients, each below 2^u_bits or 2^v_bits.
 *
 * Kyber: shares are in [0, q), and compression rounds to the nearest.
 * Saber: shares are taken modulo q (u) or p (v), so their higher bits are ignored. Compression only
 *        shifts: the caller has already added h1. */
#ifndef MB_COMPARE_H
#define MB_COMPARE_H

#include "../../lib/masked.h"

/* Room for any variant. */
#define MB_COMPARISON_SUMS 12

typedef struct {
    uint32_t verdict[NSHARES];
    uint32_t sums[MB_WORDS(MB_COMPARISON_SUMS)];
    uint32_t has_verdict;
} mb_comparison;

void mb_compare_start(mb_comparison *comparison);
void mb_compare_u(mb_comparison *comparison, const uint32_t *x, const uint16_t *expected);
void mb_compare_v(mb_comparison *comparison, const uint32_t *x, const uint16_t *expected);

/* Takes in another comparison, as if its blocks had been given to this one. */
void mb_compare_merge(mb_comparison *comparison, const mb_comparison *other);

/* Writes one masked word with Boolean shares of 0 or 1, which shares 1 if every coefficient matched.
 * The caller refreshes it before unmasking it. */
void mb_compare_finish(mb_comparison *comparison, uint32_t *equal);

#endif
