/* The baseline at one share: an ordinary implementation, with no gadget in it. */
#if NSHARES == 1
#include "bytes.h"
#include "pke.h"
#include "sha3.h"

MB_STAGE void stage_hash_g(uint32_t *key_and_coins, const uint8_t *message, const uint8_t *public_key_hash)
{
    mb_sha3 sponge;

    mb_sha3_start(&sponge, MB_SHA3_512_RATE);
    mb_sha3_absorb(&sponge, message, MB_SEED_BYTES);
    mb_sha3_absorb(&sponge, public_key_hash, MB_SEED_BYTES);
    mb_sha3_finish(&sponge, MB_SHA3_ENDING);
    mb_sha3_squeeze(&sponge, key_and_coins, 2 * MB_SEED_BYTES);
}

/* Returns all ones if they are equal, and else 0. */
MB_STAGE uint32_t stage_comparison(const uint8_t *left, const uint8_t *right)
{
    uint32_t difference = 0;

    for (unsigned at = 0; at < MB_CIPHERTEXT_BYTES; at += 4)
        difference = mb_barrier(difference | (mb_load_word(left + at) ^ mb_load_word(right + at)));
    return mb_barrier((difference | -difference) >> 31) - 1;
}

MB_STAGE uint32_t stage_encryption(const uint8_t *ciphertext, const uint8_t *public_key,
                                   const uint8_t *message, const uint8_t *coins)
{
    _Alignas(4) uint8_t again[MB_CIPHERTEXT_BYTES];

    mb_pke_encrypt(again, public_key, message, coins);
    return stage_comparison(again, ciphertext);
}

int mb_kem_decapsulate(uint8_t shared_key[MB_SEED_BYTES], const uint8_t *ciphertext, size_t size,
                       mb_kem_key *key)
{
    uint32_t candidate[2 * MB_SEED_WORDS];
    const uint8_t *coins = (const uint8_t *)(candidate + MB_SEED_WORDS);
    uint8_t message[MB_SEED_BYTES];

    if (size != MB_CIPHERTEXT_BYTES)
        return MB_KEM_REFUSED;
    mb_pke_decrypt(message, key, ciphertext);
    stage_hash_g(candidate, message, key->rest.public_key_hash);
    uint32_t accepted = stage_encryption(ciphertext, key->rest.public_key, message, coins);
    for (unsigned word = 0; word < MB_SEED_WORDS; word++)
        candidate[word] &= accepted;
    mb_kem_derive_key(shared_key, candidate, accepted, ciphertext, key->rest.z);
    return 0;
}
#endif
