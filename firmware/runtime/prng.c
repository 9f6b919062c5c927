/* The generator behind `rng = "prng"`: xoshiro128++ (Blackman and Vigna), seeded by the host.
 * It shows what a software generator costs at the least. It is not cryptographic. */
#include "rng.h"

uint32_t mb_prng_state[4];

static inline uint32_t rotate_left(uint32_t word, unsigned by)
{
    return word << by | word >> (32 - by);
}

uint32_t mb_prng_next(void)
{
    uint32_t a = mb_prng_state[0], b = mb_prng_state[1];
    uint32_t c = mb_prng_state[2] ^ a, d = mb_prng_state[3];
    uint32_t output = rotate_left(a + d, 7) + a;

    d ^= b;
    mb_prng_state[0] = a ^ d;
    mb_prng_state[1] = b ^ c;
    mb_prng_state[2] = c ^ b << 9;
    mb_prng_state[3] = rotate_left(d, 11);
    return output;
}
