/* From Boolean shares of `input_bits` bits to arithmetic shares below 2^bits, on all NSHARES shares,
 * for 1 <= input_bits <= bits <= 32. A variant defines one of the two forms, and the family
 * supplies the other. */
#ifndef MB_B2A_H
#define MB_B2A_H

#include "../../lib/masked.h"

/* From `count` values to as many values. Higher bits of the input shares are ignored. z may be x. */
void mb_b2a(uint32_t *z, const uint32_t *x, size_t count, unsigned bits, unsigned input_bits);

/* From the first 1 to 32 positions of `input_bits` slices to as many values. No aliasing. */
void mb_b2a_from_slices(uint32_t *z, const uint32_t *slices, unsigned count, unsigned bits,
                        unsigned input_bits);

#endif
