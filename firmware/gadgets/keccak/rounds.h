/* Defines mb_keccak_permute over a variant's chi. Lanes stay as plain halves, so that bytes enter and
 * leave the state without any conversion. */
#ifndef MB_KECCAK_ROUNDS_H
#define MB_KECCAK_ROUNDS_H

#include "iota.h"

/* No less than the frame of theta_rho_pi, where it spills parities. */
#define LINEAR_FRAME_BYTES 96
#define FOR_FIVE(index) _Pragma("GCC unroll 5") for (unsigned index = 0; index < 5; index++)

typedef struct {
    uint32_t low, high;
} lane;

/* FIPS 202, Table 2: the offsets of rho, by y and then x. */
static const uint8_t offsets[5][5] = {
    {0, 1, 62, 28, 27}, {36, 44, 6, 55, 20}, {3, 10, 43, 25, 39}, {41, 45, 15, 21, 8}, {18, 2, 61, 56, 14},
};

/* The accesses are volatile: a compiler that keeps lanes for later only spills them. */
MB_INLINE lane load(const volatile uint32_t *share, unsigned x, unsigned y)
{
    const volatile uint32_t *halves = MB_AT(share, 2 * (x + 5 * y));
    uint32_t low = halves[0];

    return (lane){low, halves[NSHARES]};
}

MB_INLINE void store(volatile uint32_t *share, unsigned x, unsigned y, lane value)
{
    volatile uint32_t *halves = MB_AT(share, 2 * (x + 5 * y));

    halves[0] = value.low;
    halves[NSHARES] = value.high;
}

MB_INLINE lane add(lane left, lane right)
{
    return (lane){mb_barrier(left.low ^ right.low), mb_barrier(left.high ^ right.high)};
}

MB_INLINE lane rotate(lane value, unsigned by)
{
    if (by >= 32)
        value = (lane){value.high, value.low};
    by %= 32;
    if (by == 0)
        return value;
    return (lane){value.low << by | value.high >> (32 - by), value.high << by | value.low >> (32 - by)};
}

/* On one share of every word. */
static MB_NOINLINE void theta_rho_pi(uint32_t *mixed, const uint32_t *state)
{
    lane parity[5];

    FOR_FIVE(x) {
        parity[x] = load(state, x, 0);
        FOR_FIVE(y) if (y) parity[x] = add(parity[x], load(state, x, y));
    }
    FOR_FIVE(x) {
        lane effect = add(parity[(x + 4) % 5], rotate(parity[(x + 1) % 5], 1));
        FOR_FIVE(y)
            store(mixed, y, (2 * x + 3 * y) % 5, rotate(add(load(state, x, y), effect), offsets[y][x]));
    }
}

/* Defined by the variant, on all 50 masked words. */
MB_INLINE void chi(uint32_t *restrict state, const uint32_t *restrict mixed);

void mb_keccak_permute(uint32_t *state)
{
    MB_LOCAL(mixed, MB_KECCAK_WORDS);

    for (unsigned round = 0; round < ROUNDS; round++) {
        MB_SHARE_BY_SHARE(i, NSHARES) {
            theta_rho_pi(mixed + i, state + i);
            mb_wash_stack(LINEAR_FRAME_BYTES);
        }
        chi(state, mixed);
        iota(state, round);
    }
}

#endif
