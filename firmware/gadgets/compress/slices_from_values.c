#include "compress.h"
#include "transpose.h"

void mb_compress_to_slices(uint32_t *slices, const uint32_t *x, unsigned count, unsigned bits)
{
    uint32_t values[MB_WORDS(MB_BLOCK)];

    mb_compress(values, x, count, bits);
    mb_slice(slices, values, count, bits, NSHARES);
}
