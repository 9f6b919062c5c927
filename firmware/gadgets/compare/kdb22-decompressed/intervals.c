#include "a2b.h"
#include "only_all_ones.h"
#include "widths.h"

/* Requires the top bit of x - (expected << dropped) + offset to be 1. */
static void require_top_bit(mb_comparison *comparison, const uint32_t *x, const uint16_t *expected,
                            unsigned dropped, unsigned width, uint32_t offset)
{
    uint32_t shifted[MB_WORDS(MB_BLOCK)], slices[MB_WORDS(U_WIDTH)];

    for (unsigned i = 0; i < MB_BLOCK; i++)
        scale_value(MB_AT(shifted, i), MB_AT(x, i), width, offset - ((uint32_t)expected[i] << dropped));
    mb_a2b_to_slices(slices, shifted, MB_BLOCK, width);
    mb_all_ones_add(comparison, MB_AT(slices, width - 1), 1);
}

/* x - start is not negative, and x - end is. The interval includes its start, but not its end. */
MB_INLINE void require_interval(mb_comparison *comparison, const uint32_t *x, const uint16_t *expected,
                                unsigned bits, unsigned width)
{
    unsigned dropped = width - bits;
    uint32_t start = 0, end = 1u << dropped, sign = 1u << (width - 1);

    require_top_bit(comparison, x, expected, dropped, width, sign - start);
    require_top_bit(comparison, x, expected, dropped, width, -end);
}

void mb_compare_u(mb_comparison *comparison, const uint32_t *x, const uint16_t *expected)
{
    require_interval(comparison, x, expected, MB_U_BITS, U_WIDTH);
}

void mb_compare_v(mb_comparison *comparison, const uint32_t *x, const uint16_t *expected)
{
    require_interval(comparison, x, expected, MB_V_BITS, V_WIDTH);
}
