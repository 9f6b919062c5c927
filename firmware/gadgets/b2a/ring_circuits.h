/* The masked conversion and adder of this ring, on all shares, for any_ring/by_addition.c. */
#ifndef MB_B2A_RING_CIRCUITS_H
#define MB_B2A_RING_CIRCUITS_H

#include "a2b.h"
#include "add.h"

#define circuit_a2b mb_a2b
#define circuit_a2b_to_slices mb_a2b_to_slices
#define circuit_add(z, x, y, count, bits) mb_add(z, x, y, count, bits, NSHARES)
#define circuit_add_slices(z, x, y, bits) mb_add_slices(z, x, y, bits, NSHARES)

#endif
