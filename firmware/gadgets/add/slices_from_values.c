#include "add.h"
#include "transpose.h"

void mb_add_slices(uint32_t *z, const uint32_t *x, const uint32_t *y, unsigned bits, unsigned shares)
{
    uint32_t x_values[MB_WORDS(MB_BLOCK)], y_values[MB_WORDS(MB_BLOCK)];

    mb_unslice_block(x_values, x, bits, shares);
    mb_unslice_block(y_values, y, bits, shares);
    mb_add(x_values, x_values, y_values, MB_BLOCK, bits, shares);
    mb_slice_block(z, x_values, bits, shares);
}
