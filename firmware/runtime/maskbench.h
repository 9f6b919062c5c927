/* What every masked source needs: the share count, fresh randomness and the compiler barrier. */
#ifndef MASKBENCH_H
#define MASKBENCH_H

#include <stddef.h>
#include <stdint.h>

#include "rng.h"

#ifndef NSHARES
#error "NSHARES, the number of shares, must be defined"
#endif

#define MB_INLINE static inline __attribute__((always_inline))
/* For a function that must show in profiles, or keep its frame off its caller's. */
#define MB_NOINLINE __attribute__((noinline))

/* Returns 32 fresh random bits. Every word drawn is counted. */
MB_INLINE uint32_t mb_random(void)
{
#ifdef MB_RNG_PRNG
    return mb_prng_next();
#else
    volatile uint32_t *rng = (volatile uint32_t *)MB_RNG_BASE;
    /* An error flag keeps this waiting too: a run that stalls is better than a weak mask. */
    while (rng[MB_RNG_SR / 4] != MB_RNG_READY) {
    }
    return rng[MB_RNG_DR / 4];
#endif
}

/* Returns `value`, and hides from the compiler where it came from. Without this, GCC and clang
 * regroup (x0 & y) ^ (x1 & y) into (x0 ^ x1) & y, which unmasks x. Wrap every intermediate whose
 * place in the order of operations matters. It costs no instruction, and it does not stop
 * one share from overwriting another in a register. */
MB_INLINE uint32_t mb_barrier(uint32_t value)
{
    __asm__("" : "+r"(value));
    return value;
}

#endif
