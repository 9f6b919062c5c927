/* Polynomials modulo 3329 and X^256 + 1: Kyber's ring, and one of the two behind masked Saber.
 * Coefficients are signed, and each bound is on their size. Pass one share at a time. */
#ifndef MB_NTT16_H
#define MB_NTT16_H

#include <maskbench.h>

#include "../runtime/private.h"

#define MB_NTT16_MODULUS 3329
#define MB_NTT16_INVERSE_BOUND 13312

typedef struct {
    _Alignas(4) int16_t at[256];
} mb_poly16;

/* In place, as FIPS 203 Algorithm 9: from at most 4096 to at most 15744. */
void mb_ntt16_forward(mb_poly16 *poly);

/* The inner product of two transformed vectors of `rank` polynomials (2 to 4), divided by -2^32:
 * from at most 15744 to at most 1664. No aliasing. */
#define mb_ntt16_dot(product, left, right, rank) MB_JOIN(mb_ntt16_dot_, rank)(product, left, right)
void mb_ntt16_dot_2(mb_poly16 *product, const mb_poly16 *left, const mb_poly16 *right);
void mb_ntt16_dot_3(mb_poly16 *product, const mb_poly16 *left, const mb_poly16 *right);
void mb_ntt16_dot_4(mb_poly16 *product, const mb_poly16 *left, const mb_poly16 *right);

/* In place, of an inner product, whose factor it cancels: to at most MB_NTT16_INVERSE_BOUND. */
void mb_ntt16_inverse(mb_poly16 *poly);

#endif
