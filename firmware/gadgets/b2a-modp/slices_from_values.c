#include "b2a_modp.h"
#include "transpose.h"

void mb_b2a_modp_from_slices(uint32_t *z, const uint32_t *slices, unsigned count, unsigned input_bits)
{
    mb_unslice(z, slices, count, input_bits, NSHARES);
    mb_b2a_modp(z, z, count, input_bits);
}
