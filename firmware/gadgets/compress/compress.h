/* From arithmetic shares of x, each in [0, q), to Boolean shares of round(x * 2^bits / q) mod 2^bits,
 * with ties rounded up, on all NSHARES shares. q is MB_MODULUS. If it is odd, bits + ceil(log2(q *
 * NSHARES)) is at most 32. If it is a power of two, it is at least 2^bits, and higher bits of the
 * input shares are ignored. A variant defines one of the two forms, and the family supplies the other. */
#ifndef MB_COMPRESS_H
#define MB_COMPRESS_H

#include "../../lib/masked.h"

#define MB_COMPRESS_MAX_BITS 16

/* From `count` values to as many values, with shares below 2^bits. z may be x. */
void mb_compress(uint32_t *z, const uint32_t *x, size_t count, unsigned bits);

/* From 1 to 32 values to `bits` slices, whose unused positions share 0. No aliasing. */
void mb_compress_to_slices(uint32_t *slices, const uint32_t *x, unsigned count, unsigned bits);

#endif
