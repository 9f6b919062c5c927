/* Keccak-f[1600] and the sponge of FIPS 202 on Boolean sharings, on all NSHARES shares.
 *
 * A masked byte string is an array of masked words with four bytes each, the first byte lowest. That
 * is the layout of the state too, and the samplers take it as it is. */
#ifndef MB_KECCAK_H
#define MB_KECCAK_H

#include "../../lib/masked.h"

#define MB_KECCAK_WORDS 50

/* The rate in bytes, plus 256 times the domain bits with the first bit of the padding. */
typedef enum {
    MB_SHA3_512 = 72 | 0x06 << 8,
    MB_SHAKE128 = 168 | 0x1f << 8,
    MB_SHAKE256 = 136 | 0x1f << 8,
} mb_sponge_function;

typedef struct {
    uint32_t state[MB_WORDS(MB_KECCAK_WORDS)];
    uint8_t rate;
    uint8_t position;
    /* Still to be appended; 0 once squeezing has begun. */
    uint8_t suffix;
} mb_sponge;

/* Permutes 50 masked words in place; lane i is words 2i (low half) and 2i + 1. Takes 1200 ANDs. */
void mb_keccak_permute(uint32_t *state);

/* Start, absorb any number of times, then squeeze any number of times; the first squeeze pads.
 * Sizes are in bytes. Any size works, and whole words at a multiple of four bytes are fastest.
 * No block is permuted before a byte needs it. */
void mb_sponge_start(mb_sponge *sponge, mb_sponge_function function);
void mb_sponge_absorb(mb_sponge *sponge, const uint32_t *masked, size_t size);
void mb_sponge_absorb_public(mb_sponge *sponge, const uint8_t *bytes, size_t size);

/* Writes (size + 3) / 4 masked words. The unused bytes of the last have shares of 0. */
void mb_sponge_squeeze(mb_sponge *sponge, uint32_t *masked, size_t size);

/* Unmasks what it squeezes, after one refresh for every four bytes. */
void mb_sponge_squeeze_public(mb_sponge *sponge, uint8_t *bytes, size_t size);

#endif
