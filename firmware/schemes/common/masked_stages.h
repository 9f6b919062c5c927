/* The steps of a masked re-encryption that both schemes take, on blocks of 32 coefficients. */
#ifndef MB_MASKED_STAGES_H
#define MB_MASKED_STAGES_H

#include "../../gadgets/compare/compare.h"
#include "../../gadgets/keccak/keccak.h"
#include "../../lib/bytes.h"
#include "pke.h"

#if MB_UNIFORM_BITS
#include "../../gadgets/uniform/uniform.h"
#define NOISE_WORDS(eta) MB_UNIFORM_WORDS
#define sample_noise(values, bits, eta) ((void)(eta), mb_uniform(values, bits, MB_BLOCK))
#else
#include "../../gadgets/binomial/binomial.h"
#define NOISE_WORDS(eta) MB_BINOMIAL_WORDS(eta)
#define sample_noise(values, bits, eta) mb_binomial(values, bits, MB_BLOCK, eta)
#endif

MB_STAGE void stage_xof(uint32_t *bits, mb_sponge *stream, unsigned words)
{
    mb_sponge_squeeze(stream, bits, 4 * words);
}

/* The stream's next 32 coefficients. No `eta` is above MB_ETA1. */
MB_STAGE void stage_secret_generation(uint32_t *values, mb_sponge *stream, unsigned eta)
{
    MB_LOCAL(bits, NOISE_WORDS(MB_ETA1));

    stage_xof(bits, stream, NOISE_WORDS(eta));
    sample_noise(values, bits, eta);
}

/* These take the ciphertext's bytes for the block. */
MB_STAGE void stage_comparison_u(mb_comparison *comparison, const uint32_t *values, const uint8_t *bytes)
{
    uint16_t expected[MB_BLOCK];

    MB_FOR_FIELDS(i) expected[i] = mb_load_field(bytes, i, MB_U_BITS);
    mb_compare_u(comparison, values, expected);
}

MB_STAGE void stage_comparison_v(mb_comparison *comparison, const uint32_t *values, const uint8_t *bytes)
{
    uint16_t expected[MB_BLOCK];

    MB_FOR_FIELDS(i) expected[i] = mb_load_field(bytes, i, MB_V_BITS);
    mb_compare_v(comparison, values, expected);
}

#endif
