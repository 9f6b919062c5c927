/* z = x + y mod q on Boolean sharings of values below q, for 1 to NSHARES shares. q is the odd
 * MB_MODULUS, and k is MB_Q_BITS. z may be x or y. A variant defines one of the two forms, and
 * the family supplies the other. */
#ifndef MB_ADD_MODP_H
#define MB_ADD_MODP_H

#include "../../lib/masked.h"

/* On `count` values. Input and output shares are below 2^k. */
void mb_add_modp(uint32_t *z, const uint32_t *x, const uint32_t *y, size_t count, unsigned shares);

/* On the k slices of one block. */
void mb_add_modp_slices(uint32_t *z, const uint32_t *x, const uint32_t *y, unsigned shares);

#endif
