#include "a2b_modp.h"
#include "mod_q_tree.h"
#include "transpose.h"

void mb_a2b_modp_to_slices(uint32_t *slices, const uint32_t *x, unsigned count)
{
    mb_slice(slices, x, count, MB_Q_BITS, NSHARES);
    mb_convert_mod_q(slices, NSHARES);
}
