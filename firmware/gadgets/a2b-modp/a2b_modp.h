/* From arithmetic shares in [0, q) to Boolean shares, on all NSHARES shares. q is the odd MB_MODULUS,
 * and k is MB_Q_BITS. A variant defines one of the two forms, and the family supplies the other. */
#ifndef MB_A2B_MODP_H
#define MB_A2B_MODP_H

#include "../../lib/masked.h"

/* From `count` values to as many values, with shares below 2^k. z may be x. */
void mb_a2b_modp(uint32_t *z, const uint32_t *x, size_t count);

/* From 1 to 32 values to k slices, whose unused positions share 0. No aliasing. */
void mb_a2b_modp_to_slices(uint32_t *slices, const uint32_t *x, unsigned count);

#endif
