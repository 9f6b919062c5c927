/* From arithmetic shares modulo 2^bits (1 to 32) to Boolean shares, on all NSHARES shares.
 * Higher bits of the input shares are ignored. A variant defines one of the two forms, and the
 * family supplies the other. */
#ifndef MB_A2B_H
#define MB_A2B_H

#include "../../lib/masked.h"

/* From `count` values to as many values, with shares below 2^bits. z may be x. */
void mb_a2b(uint32_t *z, const uint32_t *x, size_t count, unsigned bits);

/* From 1 to 32 values to `bits` slices, whose unused positions share 0. No aliasing. */
void mb_a2b_to_slices(uint32_t *slices, const uint32_t *x, unsigned count, unsigned bits);

#endif
