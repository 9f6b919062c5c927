/* A KEM without any security: the public key is a hash of the secret one, and both sides can derive the key. */
#include <string.h>

#include "api.h"
#include "fips202.h"
#include "randombytes.h"

static void derive(uint8_t *shared, uint8_t *tag, const uint8_t *nonce, const uint8_t *public_key) {
    uint8_t both[64];

    memcpy(both, nonce, 32);
    memcpy(both + 32, public_key, 32);
    sha3_256(shared, both, sizeof both);
    shake128(tag, 16, both, sizeof both);
}

int NAMED(crypto_kem_keypair)(uint8_t *public_key, uint8_t *secret_key) {
    volatile uint8_t room[KEYGEN_STACK];

    room[0] = 0;
    __asm__ volatile("" : : "r"(room));
    randombytes(secret_key, 32);
    sha3_256(public_key, secret_key, 32);
    return room[0];
}

int NAMED(crypto_kem_enc)(uint8_t *ciphertext, uint8_t *shared, const uint8_t *public_key) {
    randombytes(ciphertext, 32);
    derive(shared, ciphertext + 32, ciphertext, public_key);
    return 0;
}

int NAMED(crypto_kem_dec)(uint8_t *shared, const uint8_t *ciphertext, const uint8_t *secret_key) {
    uint8_t public_key[32], tag[16];

    sha3_256(public_key, secret_key, 32);
    derive(shared, tag, ciphertext, public_key);
    return memcmp(tag, ciphertext + 32, sizeof tag) != 0;
}
