#include "a2b_modp.h"
#include "mod_q.h"
#include "transpose.h"

void mb_a2b_modp_to_slices(uint32_t *slices, const uint32_t *x, unsigned count)
{
    uint32_t values[MB_WORDS(MB_BLOCK)];

    mb_a2b_modp(values, x, count);
    mb_slice(slices, values, count, MB_Q_BITS, NSHARES);
}
