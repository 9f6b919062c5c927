#include "b2a.h"
#include "transpose.h"

void mb_b2a_from_slices(uint32_t *z, const uint32_t *slices, unsigned count, unsigned bits,
                        unsigned input_bits)
{
    mb_unslice(z, slices, count, input_bits, NSHARES);
    mb_b2a(z, z, count, bits, input_bits);
}
