/* The last step of a round, which changes the first share alone. */
#ifndef MB_KECCAK_IOTA_H
#define MB_KECCAK_IOTA_H

#include "keccak.h"

#define ROUNDS 24

/* FIPS 202, Algorithms 5 and 6: the constants of iota. */
static const uint64_t round_constants[ROUNDS] = {
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000, 0x000000000000808b,
    0x0000000080000001, 0x8000000080008081, 0x8000000000008009, 0x000000000000008a, 0x0000000000000088,
    0x0000000080008009, 0x000000008000000a, 0x000000008000808b, 0x800000000000008b, 0x8000000000008089,
    0x8000000000008003, 0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008,
};

MB_INLINE void iota(uint32_t *state, unsigned round) {
    *MB_AT(state, 0) ^= (uint32_t)round_constants[round];
    *MB_AT(state, 1) ^= (uint32_t)(round_constants[round] >> 32);
    mb_wash();
}

#endif
