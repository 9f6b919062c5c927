/* All of a KEM but decapsulation. It is built with the harness, so it counts in no code size. */
#include <string.h>

#include "bytes.h"
#include "pke.h"
#include "sha3.h"

MB_INLINE uint32_t decode_secret(const uint8_t *bytes, unsigned index)
{
    uint32_t field = mb_load_field(bytes, index, MB_SECRET_BITS);

#if MB_V_MODULUS % 2
    return field - (MB_V_MODULUS & (uint32_t)((int32_t)mb_barrier(MB_V_MODULUS - 1 - field) >> 31));
#else
    return field & (MB_V_MODULUS - 1);
#endif
}

void mb_kem_load_key(mb_kem_key *key, const mb_kem_encoded_key *encoded)
{
    memset(key->secret, 0, sizeof key->secret);
    for (unsigned index = 0; index < MB_RANK; index++)
        for (unsigned i = 0; i < 256; i++)
            key->secret[0][index].at[i] = decode_secret(encoded->secret[index], i);
    key->rest = encoded->rest;
#if NSHARES > 1
    mb_kem_refresh_key(key);
#endif
}

#if NSHARES == 1
void mb_kem_generate(mb_kem_encoded_key *key, const uint8_t coins[MB_KEYGEN_COIN_BYTES])
{
    mb_pke_generate(key, coins);
    mb_sha3_256(key->rest.public_key_hash, key->rest.public_key, MB_PUBLIC_KEY_BYTES);
    memcpy(key->rest.z, coins + MB_KEYGEN_COIN_BYTES - MB_SEED_BYTES, MB_SEED_BYTES);
}

void mb_kem_encapsulate(uint8_t shared_key[MB_SEED_BYTES], uint8_t ciphertext[MB_CIPHERTEXT_BYTES],
                        const uint8_t public_key[MB_PUBLIC_KEY_BYTES], const uint8_t coins[MB_SEED_BYTES])
{
    uint8_t message_and_hash[2 * MB_SEED_BYTES];
    uint32_t key_and_coins[2 * MB_SEED_WORDS];

#if MB_FIPS_203
    memcpy(message_and_hash, coins, MB_SEED_BYTES);
#else
    mb_sha3_256(message_and_hash, coins, MB_SEED_BYTES);
#endif
    mb_sha3_256(message_and_hash + MB_SEED_BYTES, public_key, MB_PUBLIC_KEY_BYTES);
    mb_sha3_512((uint8_t *)key_and_coins, message_and_hash, sizeof message_and_hash);
    mb_pke_encrypt(ciphertext, public_key, message_and_hash, (uint8_t *)(key_and_coins + MB_SEED_WORDS));
#if MB_FIPS_203
    memcpy(shared_key, key_and_coins, MB_SEED_BYTES);
#else
    mb_kem_derive_key(shared_key, key_and_coins, UINT32_MAX, ciphertext, coins /* never selected */);
#endif
}
#endif

#if NSHARES == 1 && MB_FIPS_203
int mb_kem_check_public_key(const uint8_t *public_key, size_t size)
{
    uint32_t headroom = 0;

    if (size != MB_PUBLIC_KEY_BYTES)
        return MB_KEM_REFUSED;
    for (const uint8_t *end = public_key + MB_PUBLIC_VECTOR_BYTES; public_key != end;
         public_key += 4 * MB_PUBLIC_BITS)
        MB_FOR_FIELDS(i) headroom |= MB_MODULUS - 1 - mb_load_field(public_key, i, MB_PUBLIC_BITS);
    return headroom >> 31 ? MB_KEM_REFUSED : 0;
}

int mb_kem_check_key(const mb_kem_encoded_key *key, size_t size)
{
    uint8_t hash[MB_SEED_BYTES];

    if (size != sizeof *key)
        return MB_KEM_REFUSED;
    mb_sha3_256(hash, key->rest.public_key, MB_PUBLIC_KEY_BYTES);
    return memcmp(hash, key->rest.public_key_hash, MB_SEED_BYTES) ? MB_KEM_REFUSED : 0;
}
#endif
