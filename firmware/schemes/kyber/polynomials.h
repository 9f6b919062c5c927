/* Kyber's public polynomials, which are prepared once for all shares, and their products. */
#ifndef MB_KYBER_POLYNOMIALS_H
#define MB_KYBER_POLYNOMIALS_H

#include "../common/pke.h"

/* What a 1 in the message decompresses to. */
#define KYBER_HALF_Q ((MB_MODULUS + 1) / 2)

/* The entry of the matrix whose seed ends in the bytes `first` and `second`, in the NTT domain. */
void mb_kyber_sample_entry(mb_poly16 *entry, const uint8_t seed[MB_SEED_BYTES], unsigned first,
                           unsigned second);

/* For each share of `vector`, in the NTT domain, its product with row `row` of the transposed matrix,
 * or with the public key's vector if `row` is MB_RANK. At most MB_NTT16_INVERSE_BOUND in size. */
void mb_kyber_multiply_row(mb_poly16 products[NSHARES], const mb_poly16 vector[NSHARES][MB_RANK],
                           const uint8_t *public_key, unsigned row);

/* Shares of secret * u - v, at most MB_NTT16_INVERSE_BOUND + q in size. That is the negative of the
 * noisy message, which decodes to the same bits. */
void mb_kyber_noisy_message(mb_poly16 noisy[NSHARES], const mb_kem_key *key, const uint8_t *ciphertext);

/* Into [0, q), from at most 8 q in size. The quotient is exact for so small a value. */
MB_INLINE uint32_t kyber_reduce(int32_t value)
{
    uint32_t positive = value + 8 * MB_MODULUS;
    uint32_t quotient = (uint64_t)positive * (uint32_t)((1ull << 32) / MB_MODULUS + 1) >> 32;

    return positive - quotient * mb_barrier(MB_MODULUS);
}

#endif
