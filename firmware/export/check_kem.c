/* The harness of schemes/common, written against an exported library's public header alone.
 * The builder's defines map the PUBLIC_ names to that library's. */
#include <string.h>

#include PUBLIC_HEADER

#define PUBLIC(name) JOIN(PUBLIC_PREFIX, _##name)
#define SIZE(name) JOIN(PUBLIC_MACRO_PREFIX, _##name##_SIZE)
#define JOIN(left, right) JOIN_EXPANDED(left, right)
#define JOIN_EXPANDED(left, right) left##right

PUBLIC(masked_key) mb_key;
uint8_t mb_encoded_key[SIZE(SECRET_KEY)], mb_public_key[SIZE(PUBLIC_KEY)], mb_coins[SIZE(KEYGEN_COINS)];
uint8_t mb_ciphertext[SIZE(CIPHERTEXT)], mb_shared_key[SIZE(SHARED_KEY)];
uint32_t mb_size;

/* The header allows any alignment, so the checks pass odd addresses. */
#define ODD(buffer)                                          \
    static _Alignas(4) uint8_t buffer##_room[1 + sizeof buffer]; \
    uint8_t *odd_##buffer = memcpy(buffer##_room + 1, buffer, sizeof buffer)
#define COPY_BACK(buffer) memcpy(buffer, odd_##buffer, sizeof buffer)

int mb_op_run(void)
{
    return PUBLIC(decapsulate)(mb_shared_key, mb_ciphertext, mb_size, &mb_key);
}

int mb_op_load_and_run(void)
{
    ODD(mb_encoded_key);
    ODD(mb_ciphertext);
    ODD(mb_shared_key);

    PUBLIC(mask_key)(&mb_key, odd_mb_encoded_key);
    int status = PUBLIC(decapsulate)(odd_mb_shared_key, odd_mb_ciphertext, mb_size, &mb_key);
    COPY_BACK(mb_shared_key);
    return status;
}

int mb_op_generate(void)
{
    ODD(mb_encoded_key);
    ODD(mb_public_key);
    ODD(mb_coins);

    PUBLIC(generate_keys)(odd_mb_public_key, odd_mb_encoded_key, odd_mb_coins);
    COPY_BACK(mb_encoded_key);
    /* The host checks the secret key, which ends in the public key, its hash and z. */
    const uint8_t *embedded = mb_encoded_key + sizeof mb_encoded_key - 64 - sizeof mb_public_key;
    return memcmp(odd_mb_public_key, embedded, sizeof mb_public_key);
}

int mb_op_encapsulate(void)
{
    ODD(mb_shared_key);
    ODD(mb_ciphertext);
    ODD(mb_public_key);
    ODD(mb_coins);

    PUBLIC(encapsulate)(odd_mb_shared_key, odd_mb_ciphertext, odd_mb_public_key, odd_mb_coins);
    COPY_BACK(mb_shared_key);
    COPY_BACK(mb_ciphertext);
    return 0;
}

#if CHECKS_KEYS
int mb_op_check_public_key(void)
{
    ODD(mb_public_key);

    return PUBLIC(check_public_key)(odd_mb_public_key, mb_size);
}

int mb_op_check_secret_key(void)
{
    ODD(mb_encoded_key);

    return PUBLIC(check_secret_key)(odd_mb_encoded_key, mb_size);
}
#endif
