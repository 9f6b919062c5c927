#include "a2b.h"
#include "fixed_point.h"

void mb_compress_to_slices(uint32_t *slices, const uint32_t *x, unsigned count, unsigned bits)
{
    uint32_t rescaled[MB_WORDS(MB_BLOCK)], converted[MB_WORDS(MB_Q % 2 ? 32 : MB_Q_BITS)];
    unsigned fraction = fraction_bits(bits), value = 0;

    do
        to_fixed_point(MB_AT(rescaled, value), MB_AT(x, value), bits);
    while (++value < count);
    mb_a2b_to_slices(converted, rescaled, count, bits + fraction);
    for (unsigned bit = 0; bit < bits; bit++)
        mb_copy(MB_AT(slices, bit), MB_AT(converted, fraction + bit), NSHARES);
}
