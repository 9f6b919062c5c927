#include "polynomials.h"

#include "bytes.h"
#include "sha3.h"

_Static_assert(MB_MODULUS == MB_NTT16_MODULUS, "the NTT is for Kyber's modulus");

#define CANDIDATES_PER_GROUP 8
#define GROUP_BYTES (CANDIDATES_PER_GROUP * 12 / 8)

/* Rejection sampling (FIPS 203 Algorithm 7). Its branches depend on the public seed alone. */
MB_NOINLINE void mb_kyber_sample_entry(mb_poly16 *entry, const uint8_t seed[MB_SEED_BYTES], unsigned first,
                                       unsigned second)
{
    _Alignas(4) uint8_t block[MB_SHAKE_128_RATE];
    const uint8_t *group = block + sizeof block;
    int16_t *next = entry->at, *const end = next + 256;
    const uint32_t modulus = mb_barrier(MB_MODULUS);
    mb_sha3 sponge;

    mb_sha3_open(&sponge, MB_SHAKE_128_RATE, seed, MB_SEED_BYTES,
                 first | second << 8 | MB_SHAKE_ENDING << 16);
    for (; next != end; group += GROUP_BYTES) {
        if (group == block + sizeof block) {
            mb_sha3_squeeze(&sponge, block, sizeof block);
            group = block;
        }
        if (end - next >= CANDIDATES_PER_GROUP) {
            uint32_t words[] = {mb_load_word(group), mb_load_word(group + 4), mb_load_word(group + 8)};

            _Pragma("GCC unroll 8") for (unsigned i = 0; i < CANDIDATES_PER_GROUP; i++) {
                uint32_t candidate = mb_load_field((const uint8_t *)words, i, 12);

                __asm__ volatile("cmp %1, %2\n\tit lo\n\tstrhlo %1, [%0], #2"
                                 : "+r"(next)
                                 : "r"(candidate), "r"(modulus)
                                 : "cc", "memory");
            }
            continue;
        }
        for (unsigned i = 0; i < CANDIDATES_PER_GROUP && next != end; i++) {
            uint32_t candidate = mb_load_field(group, i, 12);

            if (candidate < modulus)
                *next++ = candidate;
        }
    }
}

static void unpack_public(mb_poly16 *restrict poly, const uint8_t *restrict bytes)
{
    for (int16_t *block = poly->at; block != poly->at + 256; block += 32, bytes += 4 * MB_PUBLIC_BITS)
        MB_FOR_FIELDS(i) block[i] = mb_load_field(bytes, i, MB_PUBLIC_BITS);
}

MB_INLINE uint32_t decompress_field(const uint8_t *bytes, unsigned index, unsigned bits)
{
    return (mb_load_field(bytes, index, bits) * mb_barrier(MB_MODULUS) + (1u << (bits - 1))) >> bits;
}

static void decompress_u(mb_poly16 *restrict poly, const uint8_t *restrict bytes)
{
    for (int16_t *block = poly->at; block != poly->at + 256; block += 32, bytes += 4 * MB_U_BITS)
        MB_FOR_FIELDS(i) block[i] = decompress_field(bytes, i, MB_U_BITS);
}

MB_ON_ONE_SHARE void subtract_v(mb_poly16 *restrict poly, const uint8_t *restrict bytes)
{
    for (int16_t *block = poly->at; block != poly->at + 256; block += 32, bytes += 4 * MB_V_BITS)
        MB_FOR_FIELDS(i) block[i] -= decompress_field(bytes, i, MB_V_BITS);
}

static void multiply(mb_poly16 products[NSHARES], const mb_poly16 vector[NSHARES][MB_RANK],
                     const mb_poly16 factors[MB_RANK])
{
    MB_SHARE_BY_SHARE(share, NSHARES) {
        mb_ntt16_dot(&products[share], vector[share], factors, MB_RANK);
        mb_ntt16_inverse(&products[share]);
        mb_wash_stack(MB_NTT_FRAME_BYTES);
    }
}

void mb_kyber_multiply_row(mb_poly16 products[NSHARES], const mb_poly16 vector[NSHARES][MB_RANK],
                           const uint8_t *public_key, unsigned row)
{
    mb_poly16 factors[MB_RANK];

    for (unsigned column = 0; column < MB_RANK; column++) {
        if (row < MB_RANK)
            mb_kyber_sample_entry(&factors[column], public_key + MB_PUBLIC_VECTOR_BYTES, row, column);
        else
            unpack_public(&factors[column], public_key + column * MB_POLY_BYTES(MB_PUBLIC_BITS));
    }
    multiply(products, vector, factors);
}

void mb_kyber_noisy_message(mb_poly16 noisy[NSHARES], const mb_kem_key *key, const uint8_t *ciphertext)
{
    mb_poly16 u[MB_RANK];

    for (unsigned index = 0; index < MB_RANK; index++) {
        decompress_u(&u[index], ciphertext + index * MB_POLY_BYTES(MB_U_BITS));
        mb_ntt16_forward(&u[index]);
    }
    multiply(noisy, key->secret, u);
    subtract_v(&noisy[0], ciphertext + MB_U_BYTES);
    mb_wash_stack(MB_BLOCK_FRAME_BYTES);
    mb_wash();
}
