#include "one_bit.h"
#include "widths.h"

/* A coefficient matches if subtracting the expected one leaves only the bits that compression drops. */
MB_INLINE void compare_block(uint32_t *verdict, const uint32_t *x, const uint16_t *expected, unsigned bits,
                             unsigned width)
{
    uint32_t hot[NSHARES], difference[NSHARES];

    mb_copy(hot, verdict, NSHARES);
    for (unsigned i = 0; i < MB_BLOCK; i++) {
        scale_value(difference, MB_AT(x, i), width, ROUNDING - ((uint32_t)expected[i] << (width - bits)));
        require_below(hot, difference, width, width - bits);
    }
    mb_copy(verdict, hot, NSHARES);
}

void mb_compare_start(mb_comparison *comparison)
{
    mb_one_hot_start(comparison->verdict);
}

void mb_compare_u(mb_comparison *comparison, const uint32_t *x, const uint16_t *expected)
{
    compare_block(comparison->verdict, x, expected, MB_U_BITS, U_WIDTH);
}

void mb_compare_v(mb_comparison *comparison, const uint32_t *x, const uint16_t *expected)
{
    compare_block(comparison->verdict, x, expected, MB_V_BITS, V_WIDTH);
}

void mb_compare_merge(mb_comparison *comparison, const mb_comparison *other)
{
    require_bit(comparison->verdict, other->verdict);
}

void mb_compare_finish(mb_comparison *comparison, uint32_t *equal)
{
    mb_copy(equal, comparison->verdict, NSHARES);
}
