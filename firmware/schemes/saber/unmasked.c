/* Saber.PKE's encryption and decryption without masks. */
#if NSHARES == 1
#include "unmasked.h"

#include "../common/unmasked_noise.h"

#define NOISE_BITS (MB_UNIFORM_BITS + 2 * MB_ETA1)

/* The top `kept` of the low `bits` bits. */
MB_INLINE uint32_t top_bits(uint32_t value, unsigned bits, unsigned kept)
{
    return value << (32 - bits) >> (32 - kept);
}

MB_STAGE void stage_compression_message(uint8_t *restrict message, const mb_poly16 *restrict noisy)
{
    for (const int16_t *block = noisy->at; block != noisy->at + 256; block += 32, message += 4) {
        uint32_t pending = 0;

        MB_FOR_FIELDS(i) mb_store_field(message, &pending, i, 1, top_bits(block[i], SABER_P_BITS, 1));
    }
}

void mb_pke_decrypt(uint8_t message[MB_SEED_BYTES], const mb_kem_key *key, const uint8_t *ciphertext)
{
    mb_poly16 noisy;

    mb_saber_noisy_message(&noisy, key, ciphertext);
    stage_compression_message(message, &noisy);
}

MB_STAGE void stage_xof(uint8_t *bytes, const uint8_t *seed, size_t size)
{
    mb_sha3 sponge;

    mb_sha3_open(&sponge, MB_SHAKE_128_RATE, seed, MB_SEED_BYTES, MB_SHAKE_ENDING);
    mb_sha3_squeeze(&sponge, bytes, size);
}

MB_STAGE void stage_sampler(mb_poly32 *restrict poly, const uint8_t *restrict bytes)
{
    for (int32_t *block = poly->at; block != poly->at + 256; block += 32, bytes += 4 * NOISE_BITS) {
#if MB_UNIFORM_BITS
        MB_FOR_FIELDS(i) block[i] = saber_centre(mb_load_field(bytes, i, NOISE_BITS), NOISE_BITS);
#else
        MB_FOR_FIELDS(i) block[i] = mb_binomial_field(bytes, i, MB_ETA1);
#endif
    }
}

MB_NOINLINE void mb_saber_sample_secret(saber_vector *secret, const uint8_t seed[MB_SEED_BYTES])
{
    _Alignas(4) uint8_t bytes[MB_RANK * MB_POLY_BYTES(NOISE_BITS)];

    stage_xof(bytes, seed, sizeof bytes);
    for (unsigned index = 0; index < MB_RANK; index++)
        stage_sampler(&secret->wide[index], bytes + index * MB_POLY_BYTES(NOISE_BITS));
}

MB_NOINLINE void mb_saber_round(uint8_t *restrict bytes, const mb_poly16 *restrict product)
{
    for (const int16_t *block = product->at; block != product->at + 256;
         block += 32, bytes += 4 * SABER_P_BITS) {
        uint32_t pending = 0;

        MB_FOR_FIELDS(i) {
            uint32_t rounded = top_bits(block[i] + SABER_H1, SABER_Q_BITS, SABER_P_BITS);

            mb_store_field(bytes, &pending, i, SABER_P_BITS, rounded);
        }
    }
}

MB_STAGE void stage_compression_v(uint8_t *restrict bytes, const mb_poly16 *product, const uint8_t *message)
{
    for (unsigned block = 0; block < MB_POLY_BLOCKS; block++, bytes += 4 * MB_V_BITS) {
        const int16_t *source = product->at + 32 * block;
        uint32_t bits = mb_load_word(message + 4 * block), pending = 0;

        MB_FOR_FIELDS(i) {
            uint32_t sum = source[i] + SABER_H1 + (bits >> i << (SABER_P_BITS - 1));

            mb_store_field(bytes, &pending, i, MB_V_BITS, top_bits(sum, SABER_P_BITS, MB_V_BITS));
        }
    }
}

void mb_pke_encrypt(uint8_t *ciphertext, const uint8_t *public_key, const uint8_t message[MB_SEED_BYTES],
                    const uint8_t coins[MB_SEED_BYTES])
{
    saber_vector secret;
    mb_poly16 product;
    mb_sha3 matrix;

    mb_saber_sample_secret(&secret, coins);
    mb_saber_transform(&secret);
    mb_saber_start_matrix(&matrix, public_key + MB_PUBLIC_VECTOR_BYTES);
    for (unsigned row = 0; row < MB_RANK; row++) {
        mb_saber_multiply_row(&product, &secret, &matrix);
        mb_saber_round(ciphertext + row * MB_POLY_BYTES(MB_U_BITS), &product);
    }
    mb_saber_multiply_public(&product, &secret, public_key);
    stage_compression_v(ciphertext + MB_U_BYTES, &product, message);
}
#endif
