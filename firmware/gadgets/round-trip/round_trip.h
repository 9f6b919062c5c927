#ifndef MB_ROUND_TRIP_H
#define MB_ROUND_TRIP_H

#include "../../lib/masked.h"

/* From `count` Boolean sharings of values below q, the odd MB_MODULUS, to other Boolean sharings of
 * the same values, by way of arithmetic ones. On all NSHARES shares. z may be x. */
void mb_round_trip(uint32_t *z, const uint32_t *x, size_t count);

#endif
