/* The Kogge-Stone adder. With REFRESH_SHIFTED, as an SNI AND needs, `propagate` is refreshed
 * before it is multiplied by a shifted copy of itself. */
#include "and.h"
#include "value_by_value.h"
#if REFRESH_SHIFTED
#include "refresh.h"
#endif

MB_INLINE void find_carries(uint32_t *carries, const uint32_t *x, const uint32_t *y, const uint32_t *sum,
                            unsigned bits, unsigned shares)
{
    uint32_t generate[NSHARES], propagate[NSHARES], shifted[NSHARES], product[NSHARES];

    if (bits == 1) {
        mb_zero(carries, shares);
        return;
    }
    mb_and(generate, x, y, shares);
    mb_copy(propagate, sum, shares);
    for (unsigned span = 1; span < bits - 1; span *= 2) {
        mb_shift_left(shifted, generate, span, shares);
        mb_and(product, propagate, shifted, shares);
        mb_xor(generate, generate, product, shares);
        if (2 * span >= bits - 1)
            break;
        mb_shift_left(shifted, propagate, span, shares);
#if REFRESH_SHIFTED
        mb_refresh(shifted, shares);
#endif
        mb_and(product, propagate, shifted, shares);
        mb_copy(propagate, product, shares);
    }
    mb_shift_left(carries, generate, 1, shares);
}
