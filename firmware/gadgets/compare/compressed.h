/* Compares a block by compressing it under the mask (KDB22 Algorithm 4). With THROUGH_COMPRESS, Kyber's
 * blocks go to the compress family, and otherwise they are scaled here and converted. */
#ifndef MB_COMPARE_COMPRESSED_H
#define MB_COMPARE_COMPRESSED_H

#include "../../lib/transpose.h"
#include "all_ones.h"
#include "widths.h"
#if MB_DESIGN_KYBER && THROUGH_COMPRESS
#include "../compress/compress.h"
#else
#include "../a2b/a2b.h"
#endif

/* Writes the `bits` compressed slices as the last of `width`. */
MB_INLINE void compress_block(uint32_t *slices, const uint32_t *x, unsigned bits, unsigned width)
{
    (void)bits;
#if MB_DESIGN_SABER
    mb_a2b_to_slices(slices, x, MB_BLOCK, width);
#elif THROUGH_COMPRESS
    mb_compress_to_slices(MB_AT(slices, width - bits), x, MB_BLOCK, bits);
#else
    MB_LOCAL(scaled, MB_BLOCK);

    for (unsigned i = 0; i < MB_BLOCK; i++)
        scale_value(MB_AT(scaled, i), MB_AT(x, i), width, ROUNDING);
    mb_a2b_to_slices(slices, scaled, MB_BLOCK, width);
#endif
}

/* Leaves a 1 wherever `slices` has the bit of `expected`. Only the first share changes. */
static MB_NOINLINE void mark_matches(uint32_t *slices, const uint16_t *expected, unsigned bits)
{
    uint32_t values[MB_WORDS(MB_BLOCK)], expected_slices[MB_WORDS(MB_U_BITS)]; /* public */

    MB_FOR_BLOCK(i) *MB_AT(values, i) = expected[i];
    mb_slice_block(expected_slices, values, bits, 1);
    for (unsigned bit = 0; bit < bits; bit++)
        *MB_AT(slices, bit) ^= ~*MB_AT(expected_slices, bit);
    mb_wash();
}

MB_INLINE void compare_compressed(mb_comparison *comparison, const uint32_t *x, const uint16_t *expected,
                                  unsigned bits, unsigned width)
{
    MB_LOCAL_UP_TO(slices, U_WIDTH, width);
    uint32_t *top = MB_AT(slices, width - bits);

    compress_block(slices, x, bits, width);
    mark_matches(top, expected, bits);
    mb_all_ones_add(comparison, top, bits);
}

#endif
