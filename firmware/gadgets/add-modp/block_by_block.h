/* Defines mb_add_modp for a variant that adds up to 32 values at a time, so that a bitsliced adder
 * bound beneath it gets full blocks. */
#ifndef MB_ADD_MODP_BLOCK_BY_BLOCK_H
#define MB_ADD_MODP_BLOCK_BY_BLOCK_H

#include "add_modp.h"

/* Defined by the variant. */
MB_INLINE void add_block(uint32_t *z, const uint32_t *x, const uint32_t *y, unsigned count, unsigned shares);

void mb_add_modp(uint32_t *z, const uint32_t *x, const uint32_t *y, size_t count, unsigned shares)
{
    for (size_t first = 0; first < count; first += MB_BLOCK) {
        unsigned values = mb_min(count - first, MB_BLOCK);
        MB_SPECIALISE(add_block, shares, MB_AT(z, first), MB_AT(x, first), MB_AT(y, first), values);
    }
}

#endif
