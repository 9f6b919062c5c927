/* Saber.PKE's key generation, without masks. */
#if NSHARES == 1
#include "bytes.h"
#include "unmasked.h"

static void pack_secret(uint8_t *restrict bytes, const mb_poly32 *restrict poly)
{
    for (const int32_t *block = poly->at; block != poly->at + 256; block += 32, bytes += 4 * SABER_Q_BITS) {
        uint32_t pending = 0;

        MB_FOR_FIELDS(i) mb_store_field(bytes, &pending, i, SABER_Q_BITS, block[i] & (MB_MODULUS - 1));
    }
}

void mb_pke_generate(mb_kem_encoded_key *key, const uint8_t *coins)
{
    uint8_t *matrix_seed = key->rest.public_key + MB_PUBLIC_VECTOR_BYTES;
    /* The stream gives rows, and the product needs columns. */
    saber_vector secret, columns[MB_RANK];
    mb_poly16 product;
    mb_sha3 sponge;

    mb_sha3_open(&sponge, MB_SHAKE_128_RATE, coins, MB_SEED_BYTES, MB_SHAKE_ENDING);
    mb_sha3_squeeze(&sponge, matrix_seed, MB_SEED_BYTES);
    mb_saber_start_matrix(&sponge, matrix_seed);
    for (unsigned row = 0; row < MB_RANK; row++)
        for (unsigned column = 0; column < MB_RANK; column++)
            mb_saber_next_entry(&columns[column], row, &sponge);

    mb_saber_sample_secret(&secret, coins + MB_SEED_BYTES);
    for (unsigned index = 0; index < MB_RANK; index++)
        pack_secret(key->secret[index], &secret.wide[index]);
    mb_saber_transform(&secret);
    for (unsigned column = 0; column < MB_RANK; column++) {
        mb_saber_transform(&columns[column]);
        mb_saber_multiply(&product, &secret, &columns[column]);
        mb_saber_round(key->rest.public_key + column * MB_POLY_BYTES(SABER_P_BITS), &product);
    }
}
#endif
