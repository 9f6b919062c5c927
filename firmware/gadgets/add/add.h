/* z = x + y mod 2^bits on Boolean sharings, for 1 to 32 bits and 1 to NSHARES shares.
 * z may be x or y. A variant defines one of the two forms, and the family supplies the other. */
#ifndef MB_ADD_H
#define MB_ADD_H

#include "../../lib/masked.h"

/* On `count` values. Higher bits of the input shares are ignored; output shares are below 2^bits. */
void mb_add(uint32_t *z, const uint32_t *x, const uint32_t *y, size_t count, unsigned bits,
            unsigned shares);

/* On the `bits` slices of one block. */
void mb_add_slices(uint32_t *z, const uint32_t *x, const uint32_t *y, unsigned bits, unsigned shares);

#endif
