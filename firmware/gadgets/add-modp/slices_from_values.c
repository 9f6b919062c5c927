#include "add_modp.h"
#include "mod_q.h"
#include "transpose.h"

void mb_add_modp_slices(uint32_t *z, const uint32_t *x, const uint32_t *y, unsigned shares)
{
    uint32_t x_values[MB_WORDS(MB_BLOCK)], y_values[MB_WORDS(MB_BLOCK)];

    mb_unslice_block(x_values, x, MB_Q_BITS, shares);
    mb_unslice_block(y_values, y, MB_Q_BITS, shares);
    mb_add_modp(x_values, x_values, y_values, MB_BLOCK, shares);
    mb_slice_block(z, x_values, MB_Q_BITS, shares);
}
