/* The last block of a batch that is not a multiple of 32 goes through a padded copy. */
#include "transpose.h"

void mb_slice_partial(uint32_t *slices, const uint32_t *values, unsigned count, unsigned bits,
                      unsigned shares)
{
    uint32_t padded[MB_WORDS(MB_BLOCK)];

    for (unsigned i = 0; i < count; i++)
        mb_copy(MB_AT(padded, i), MB_AT(values, i), shares);
    for (unsigned i = count; i < MB_BLOCK; i++)
        mb_zero(MB_AT(padded, i), shares);
    mb_slice_block(slices, padded, bits, shares);
}

void mb_unslice_partial(uint32_t *values, const uint32_t *slices, unsigned count, unsigned bits,
                        unsigned shares)
{
    uint32_t padded[MB_WORDS(MB_BLOCK)];

    mb_unslice_block(padded, slices, bits, shares);
    for (unsigned i = 0; i < count; i++)
        mb_copy(MB_AT(values, i), MB_AT(padded, i), shares);
}
