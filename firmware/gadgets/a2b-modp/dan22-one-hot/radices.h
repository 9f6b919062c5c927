/* Factors q into the radices of its chunks while compiling: each time, the largest divisor of what
 * is left whose NSHARES digits and incoming carry stay inside the register. */
#ifndef MB_A2B_MODP_RADICES_H
#define MB_A2B_MODP_RADICES_H

#include "mod_q.h"

#define MAX_RADIX (32 / NSHARES)
#define TRY(rest, radix) (radix <= MAX_RADIX && rest % radix == 0) ? radix
#define LARGEST_RADIX(r)                                                                             \
    (TRY(r, 31) : TRY(r, 29) : TRY(r, 27) : TRY(r, 25) : TRY(r, 23) : TRY(r, 21) : TRY(r, 19) :      \
     TRY(r, 17) : TRY(r, 15) : TRY(r, 13) : TRY(r, 11) : TRY(r, 9) : TRY(r, 7) : TRY(r, 5) :         \
     TRY(r, 3) : 1)

/* 3^11 needs more than 16 bits, so ten chunks are enough. Those left over have radix 1. */
#define EACH_CHUNK(step) \
    step(0, 1) step(1, 2) step(2, 3) step(3, 4) step(4, 5) step(5, 6) step(6, 7) step(7, 8) step(8, 9) step(9, 10)

#define FACTOR(this, next) RADIX_##this = LARGEST_RADIX(REST_##this), REST_##next = REST_##this / RADIX_##this,
enum { REST_0 = MB_MODULUS, EACH_CHUNK(FACTOR) };
_Static_assert(REST_10 == 1, "the modulus has a prime factor above 32 / NSHARES");

#define COUNT(this, next) +(RADIX_##this > 1)
enum { CHUNKS = EACH_CHUNK(COUNT) };

typedef struct {
    uint32_t radix;
    /* What a digit of this chunk is worth. */
    uint32_t weight;
    /* 2^32 / radix, rounded up, which divides any 16-bit share exactly. */
    uint32_t reciprocal;
} chunk;

#define DESCRIBE(this, next) {RADIX_##this, MB_Q / REST_##this, UINT32_MAX / RADIX_##this + 1},
static const chunk chunks[] = {EACH_CHUNK(DESCRIBE)};

#endif
