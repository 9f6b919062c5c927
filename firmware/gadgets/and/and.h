#ifndef MB_AND_H
#define MB_AND_H

#include "../../lib/masked.h"

/* z = x & y, on one Boolean masked word of 1 to NSHARES shares. z overlaps neither x nor y.
 * Draws one word for each pair of shares. */
void mb_and(uint32_t *restrict z, const uint32_t *x, const uint32_t *y, unsigned shares);

#endif
