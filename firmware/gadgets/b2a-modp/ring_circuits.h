/* The masked conversion and adder modulo q, on all shares, for b2a/any_ring/by_addition.c. */
#ifndef MB_B2A_MODP_RING_CIRCUITS_H
#define MB_B2A_MODP_RING_CIRCUITS_H

#include "../a2b-modp/a2b_modp.h"
#include "../add-modp/add_modp.h"

#define circuit_a2b(z, x, count, bits) mb_a2b_modp(z, x, count)
#define circuit_add(z, x, y, count, bits) mb_add_modp(z, x, y, count, NSHARES)
#define circuit_add_drawn(sum, drawn, count, x, bits) \
    (mb_a2b_modp_to_slices(sum, drawn, count), mb_add_modp_slices(sum, sum, x, NSHARES))

#endif
