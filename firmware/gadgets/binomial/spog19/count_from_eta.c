#include "counter.h"
#include "sampler.h"

/* The counter starts at eta, so it never goes below 0 and nothing leaves its top bit. */
MB_INLINE void weigh_slices(uint32_t *sum, uint32_t *slices, unsigned eta)
{
    unsigned top = SUM_BITS(eta) - 1;

    for (unsigned bit = 0; bit <= top; bit++) {
        mb_zero(MB_AT(sum, bit), NSHARES);
        *MB_AT(sum, bit) = -(eta >> bit & 1);
    }
    for (unsigned i = 0; i < 2 * eta; i++, slices += NSHARES) {
        ripple(sum, slices, top, i < eta ? UP : DOWN);
        mb_xor(MB_AT(sum, top), MB_AT(sum, top), slices, NSHARES);
    }
}
