/* The last block of a batch that is not a multiple of 32 goes through a padded copy.
 * Hardened variants call these too. */
#define MB_HARDENED 1
#include "transpose.h"

void mb_slice_partial(uint32_t *slices, const uint32_t *values, unsigned count, unsigned bits,
                      unsigned shares)
{
    uint32_t padded[MB_WORDS(MB_BLOCK)];

    MB_SHARE_BY_SHARE(share, shares) {
        for (unsigned i = 0; i < MB_BLOCK; i++)
            MB_AT(padded, i)[share] = i < count ? MB_AT(values, i)[share] : 0;
    }
    mb_slice_block(slices, padded, bits, shares);
}

void mb_unslice_partial(uint32_t *values, const uint32_t *slices, unsigned count, unsigned bits,
                        unsigned shares)
{
    uint32_t padded[MB_WORDS(MB_BLOCK)];

    mb_unslice_block(padded, slices, bits, shares);
    MB_FOR_WORDS_AND_SHARES(i, count, share, shares) MB_AT(values, i)[share] = MB_AT(padded, i)[share];
}
