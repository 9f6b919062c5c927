#include "a2b.h"
#include "transpose.h"

void mb_a2b_to_slices(uint32_t *slices, const uint32_t *x, unsigned count, unsigned bits)
{
    uint32_t values[MB_WORDS(MB_BLOCK)];

    mb_a2b(values, x, count, bits);
    mb_slice(slices, values, count, bits, NSHARES);
}
