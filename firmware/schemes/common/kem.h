/* ML-KEM, Kyber, Saber and uSaber behind one interface. The family's maskbench_scheme.h gives the sizes.
 * Each function that returns an int returns 0, or MB_KEM_REFUSED for input that fails a check. */
#ifndef MB_KEM_H
#define MB_KEM_H

#include "../../lib/masked.h"
#include "../../lib/ntt16.h"
#include "maskbench_scheme.h"

#define MB_KEM_REFUSED (-1)

/* No less than the stack that an NTT routine takes, with its caller's saved registers. */
#define MB_NTT_FRAME_BYTES 64
/* Likewise for a loop over a block of one share, which may spill every coefficient. */
#define MB_BLOCK_FRAME_BYTES 192

/* Of messages, seeds, hashes and shared keys alike. */
#define MB_SEED_BYTES 32
#define MB_SEED_WORDS (MB_SEED_BYTES / 4)
/* Of a polynomial whose coefficients take `bits` bits. */
#define MB_POLY_BYTES(bits) (32 * (bits))
#define MB_POLY_BLOCKS 8

#define MB_U_BYTES (MB_RANK * MB_POLY_BYTES(MB_U_BITS))
#define MB_CIPHERTEXT_BYTES (MB_U_BYTES + MB_POLY_BYTES(MB_V_BITS))
#define MB_PUBLIC_VECTOR_BYTES (MB_RANK * MB_POLY_BYTES(MB_PUBLIC_BITS))
#define MB_PUBLIC_KEY_BYTES (MB_PUBLIC_VECTOR_BYTES + MB_SEED_BYTES)

/* What follows the secret vector in a secret key. None of it is masked. */
typedef struct {
    uint8_t public_key[MB_PUBLIC_KEY_BYTES];
    uint8_t public_key_hash[MB_SEED_BYTES];
    uint8_t z[MB_SEED_BYTES];
} mb_kem_key_rest;

/* A secret key as the specifications encode it. */
typedef struct {
    uint8_t secret[MB_RANK][MB_POLY_BYTES(MB_SECRET_BITS)];
    mb_kem_key_rest rest;
} mb_kem_encoded_key;

/* A secret key as decapsulation takes it: arithmetic shares, each in [0, MB_V_MODULUS). */
typedef struct {
    mb_poly16 secret[NSHARES][MB_RANK];
    mb_kem_key_rest rest;
} mb_kem_key;

/* Refreshes the key's shares in place. An invalid ciphertext of the right size gives the rejection
 * key and 0, by the same instructions as a valid one. */
int mb_kem_decapsulate(uint8_t shared_key[MB_SEED_BYTES], const uint8_t *ciphertext, size_t size,
                       mb_kem_key *key);

/* Splits the secret vector into shares. It reads the vector unmasked, so it belongs to provisioning. */
void mb_kem_load_key(mb_kem_key *key, const mb_kem_encoded_key *encoded);
void mb_kem_refresh_key(mb_kem_key *key);

#if NSHARES == 1
void mb_kem_generate(mb_kem_encoded_key *key, const uint8_t coins[MB_KEYGEN_COIN_BYTES]);
void mb_kem_encapsulate(uint8_t shared_key[MB_SEED_BYTES], uint8_t ciphertext[MB_CIPHERTEXT_BYTES],
                        const uint8_t public_key[MB_PUBLIC_KEY_BYTES], const uint8_t coins[MB_SEED_BYTES]);
#endif

#if NSHARES == 1 && MB_FIPS_203
/* The input checks of FIPS 203 sections 7.2 and 7.3, once for each key. Neither reads a secret. */
int mb_kem_check_public_key(const uint8_t *public_key, size_t size);
int mb_kem_check_key(const mb_kem_encoded_key *key, size_t size);
#endif

#endif
