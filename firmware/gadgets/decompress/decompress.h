/* From Boolean shares of one bit to arithmetic shares, each in [0, q), of bit * round(q / 2), on all
 * NSHARES shares. q is MB_MODULUS, odd or a power of two. A variant defines both forms. */
#ifndef MB_DECOMPRESS_H
#define MB_DECOMPRESS_H

#include "../../lib/masked.h"

/* From `count` values to as many values. Only bit 0 of the input shares counts. z may be x. */
void mb_decompress(uint32_t *z, const uint32_t *x, size_t count);

/* From the first 1 to 32 positions of one slice to as many values. No aliasing. */
void mb_decompress_from_slices(uint32_t *z, const uint32_t *slice, unsigned count);

#endif
