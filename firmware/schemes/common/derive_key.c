#include "bytes.h"
#include "pke.h"
#include "sha3.h"

static void select_key(uint8_t *key, const uint32_t *candidate, uint32_t accepted, const uint8_t *otherwise)
{
    uint32_t rejected = mb_barrier(~accepted);

    for (unsigned word = 0; word < MB_SEED_WORDS; word++)
        mb_store_word(key + 4 * word, candidate[word] | (mb_load_word(otherwise + 4 * word) & rejected));
}

void mb_kem_derive_key(uint8_t shared_key[MB_SEED_BYTES], const uint32_t candidate[MB_SEED_WORDS],
                       uint32_t accepted, const uint8_t *ciphertext, const uint8_t z[MB_SEED_BYTES])
{
    mb_sha3 sponge;

#if MB_FIPS_203
    uint8_t rejection_key[MB_SEED_BYTES];

    mb_sha3_start(&sponge, MB_SHAKE_256_RATE);
    mb_sha3_absorb(&sponge, z, MB_SEED_BYTES);
    mb_sha3_absorb(&sponge, ciphertext, MB_CIPHERTEXT_BYTES);
    mb_sha3_finish(&sponge, MB_SHAKE_ENDING);
    mb_sha3_squeeze(&sponge, rejection_key, MB_SEED_BYTES);
    select_key(shared_key, candidate, accepted, rejection_key);
#else
    uint8_t input[2 * MB_SEED_BYTES];

    select_key(input, candidate, accepted, z);
    mb_sha3_256(input + MB_SEED_BYTES, ciphertext, MB_CIPHERTEXT_BYTES);
    mb_sha3_open(&sponge, MB_SHA3_256_RATE, input, sizeof input, MB_KDF_ENDING);
    mb_sha3_squeeze(&sponge, shared_key, MB_SEED_BYTES);
#endif
}
