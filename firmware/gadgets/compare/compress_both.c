#include "compressed.h"
#include "only_all_ones.h"

void mb_compare_u(mb_comparison *comparison, const uint32_t *x, const uint16_t *expected)
{
    compare_compressed(comparison, x, expected, MB_U_BITS, U_WIDTH);
}

void mb_compare_v(mb_comparison *comparison, const uint32_t *x, const uint16_t *expected)
{
    compare_compressed(comparison, x, expected, MB_V_BITS, V_WIDTH);
}
