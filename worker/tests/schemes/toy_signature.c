/* A signature without any security: a hash of the public key and the message, which takes several attempts. */
#include <string.h>

#include "api.h"
#include "fips202.h"
#include "randombytes.h"

static void tag(uint8_t *output, const uint8_t *nonce, const uint8_t *message, size_t size, const uint8_t *public_key) {
    shake256incctx state;

    shake256_inc_init(&state);
    shake256_inc_absorb(&state, public_key, 32);
    shake256_inc_absorb(&state, nonce, 8);
    shake256_inc_absorb(&state, message, size);
    shake256_inc_finalize(&state);
    shake256_inc_squeeze(output, 24, &state);
}

int NAMED(crypto_sign_keypair)(uint8_t *public_key, uint8_t *secret_key) {
    randombytes(secret_key, 32);
    sha3_256(public_key, secret_key, 32);
    return 0;
}

int NAMED(crypto_sign)(uint8_t *whole, size_t *whole_size, const uint8_t *message, size_t size,
                       const uint8_t *secret_key) {
    uint8_t public_key[32];

    sha3_256(public_key, secret_key, 32);
    do {
        randombytes(whole, 8);
        tag(whole + 8, whole, message, size, public_key);
    } while (whole[8] % 3);
    memcpy(whole + 32, message, size);
    *whole_size = size + 32;
    return 0;
}

int NAMED(crypto_sign_open)(uint8_t *message, size_t *size, const uint8_t *whole, size_t whole_size,
                            const uint8_t *public_key) {
    uint8_t expected[24];

    *size = whole_size - 32;
    tag(expected, whole, whole + 32, *size, public_key);
    memcpy(message, whole + 32, *size);
    return -(memcmp(expected, whole + 8, sizeof expected) != 0);
}
