/* K-PKE's encryption and decryption (FIPS 203 Algorithms 14 and 15) without masks. */
#if NSHARES == 1
#include "unmasked.h"

#include "../common/unmasked_noise.h"
#include "sha3.h"

/* round(value * 2^bits / q) mod 2^bits, for a value below 2^15 in size. value / q is taken as a
 * fraction of 2^32, so whole multiples of q wrap away; it errs by under 2, and no tie is within 300. */
MB_INLINE uint32_t compress(int32_t value, unsigned bits)
{
    const uint32_t whole = (1ull << 32) / MB_MODULUS;
    const int32_t fraction = (1ull << 48) / MB_MODULUS & 0xffff;
    uint32_t scaled = value * mb_barrier(whole) + (value * (int32_t)mb_barrier(fraction) >> 16);

    return (scaled + (0x80000000u >> bits)) >> (32 - bits);
}

MB_STAGE void stage_compression_message(uint8_t *restrict message, const mb_poly16 *restrict noisy)
{
    for (const int16_t *block = noisy->at; block != noisy->at + 256; block += 32, message += 4) {
        uint32_t pending = 0;

        MB_FOR_FIELDS(i) mb_store_field(message, &pending, i, 1, compress(block[i], 1));
    }
}

void mb_pke_decrypt(uint8_t message[MB_SEED_BYTES], const mb_kem_key *key, const uint8_t *ciphertext)
{
    mb_poly16 noisy;

    mb_kyber_noisy_message(&noisy, key, ciphertext);
    stage_compression_message(message, &noisy);
}

MB_STAGE void stage_xof(uint8_t *bytes, const uint8_t *seed, unsigned nonce, size_t size)
{
    mb_sha3 sponge;

    mb_sha3_open(&sponge, MB_SHAKE_256_RATE, seed, MB_SEED_BYTES, nonce | MB_SHAKE_ENDING << 8);
    mb_sha3_squeeze(&sponge, bytes, size);
}

MB_STAGE void stage_sampler(mb_poly16 *restrict noise, const uint8_t *restrict bytes, unsigned eta)
{
    for (int16_t *block = noise->at; block != noise->at + 256; block += 32, bytes += 8 * eta) {
        if (MB_ETA1 == MB_ETA2 || eta == MB_ETA1)
            MB_FOR_FIELDS(i) block[i] = mb_binomial_field(bytes, i, MB_ETA1);
        else
            MB_FOR_FIELDS(i) block[i] = mb_binomial_field(bytes, i, MB_ETA2);
    }
}

MB_NOINLINE void mb_kyber_sample_noise(mb_poly16 *noise, const uint8_t seed[MB_SEED_BYTES], unsigned nonce,
                                       unsigned eta)
{
    _Alignas(4) uint8_t bytes[MB_POLY_BYTES(2 * MB_ETA1)];

    stage_xof(bytes, seed, nonce, MB_POLY_BYTES(2 * eta));
    stage_sampler(noise, bytes, eta);
}

MB_STAGE void stage_arithmetic_transform(mb_poly16 vector[MB_RANK])
{
    for (unsigned index = 0; index < MB_RANK; index++)
        mb_ntt16_forward(&vector[index]);
}

MB_STAGE void stage_decompression(mb_poly16 *restrict poly, const uint8_t *restrict message)
{
    for (int16_t *block = poly->at; block != poly->at + 256; block += 32, message += 4)
        MB_FOR_FIELDS(i) block[i] += mb_barrier(mb_load_field(message, i, 1)) * mb_barrier(KYBER_HALF_Q);
}

MB_INLINE void compress_sum(uint8_t *restrict bytes, const mb_poly16 *left, const mb_poly16 *right,
                            unsigned bits)
{
    for (unsigned first = 0; first < 256; first += 32, bytes += 4 * bits) {
        const int16_t *lefts = left->at + first, *rights = right->at + first;
        uint32_t pending = 0;

        MB_FOR_FIELDS(i) mb_store_field(bytes, &pending, i, bits, compress(lefts[i] + rights[i], bits));
    }
}

MB_STAGE void stage_compression_u(uint8_t *bytes, const mb_poly16 *product, const mb_poly16 *noise)
{
    compress_sum(bytes, product, noise, MB_U_BITS);
}

MB_STAGE void stage_compression_v(uint8_t *bytes, const mb_poly16 *product, const mb_poly16 *noise)
{
    compress_sum(bytes, product, noise, MB_V_BITS);
}

void mb_pke_encrypt(uint8_t *ciphertext, const uint8_t *public_key, const uint8_t message[MB_SEED_BYTES],
                    const uint8_t coins[MB_SEED_BYTES])
{
    mb_poly16 vector[1][MB_RANK], product, noise;

    for (unsigned index = 0; index < MB_RANK; index++)
        mb_kyber_sample_noise(&vector[0][index], coins, index, MB_ETA1);
    stage_arithmetic_transform(vector[0]);
    for (unsigned row = 0; row <= MB_RANK; row++, ciphertext += MB_POLY_BYTES(MB_U_BITS)) {
        mb_kyber_multiply_row(&product, vector, public_key, row);
        mb_kyber_sample_noise(&noise, coins, MB_RANK + row, MB_ETA2);
        if (row == MB_RANK)
            break;
        stage_compression_u(ciphertext, &product, &noise);
    }
    stage_decompression(&noise, message);
    stage_compression_v(ciphertext, &product, &noise);
}
#endif
