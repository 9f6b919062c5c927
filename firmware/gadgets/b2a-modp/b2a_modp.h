/* From Boolean shares of a value below q to arithmetic shares in [0, q), on all NSHARES shares.
 * q is the odd MB_MODULUS, and 1 <= input_bits <= MB_Q_BITS. A variant defines one of the two forms,
 * and the family supplies the other. */
#ifndef MB_B2A_MODP_H
#define MB_B2A_MODP_H

#include "../../lib/masked.h"

/* From `count` values to as many values. Higher bits of the input shares are ignored. z may be x. */
void mb_b2a_modp(uint32_t *z, const uint32_t *x, size_t count, unsigned input_bits);

/* From the first 1 to 32 positions of `input_bits` slices to as many values. The other positions
 * may hold anything. No aliasing. */
void mb_b2a_modp_from_slices(uint32_t *z, const uint32_t *slices, unsigned count, unsigned input_bits);

#endif
