/* Conversion by a tree of masked additions, on slices if BITSLICED and otherwise on values.
 * With REFRESH_HALVES, as adders that are not PINI need, both operands are refreshed first. */
#include "a2b.h"
#include "add.h"
#include "transpose.h"
#include "tree.h"
#if REFRESH_HALVES
#include "refresh.h"
#endif

MB_INLINE void add_halves(uint32_t *sum, uint32_t *low, uint32_t *high, unsigned words, unsigned bits,
                          unsigned shares)
{
#if REFRESH_HALVES
    for (unsigned word = 0; word < words; word++) {
        mb_refresh(MB_AT(low, word), shares);
        mb_refresh(MB_AT(high, word), shares);
    }
#endif
#if BITSLICED
    (void)words;
    mb_add_slices(sum, low, high, bits, shares);
#else
    mb_add(sum, low, high, words, bits, shares);
#endif
}

MB_DEFINE_TREE(convert, add_halves)

#if BITSLICED
void mb_a2b_to_slices(uint32_t *slices, const uint32_t *x, unsigned count, unsigned bits)
{
    mb_slice(slices, x, count, bits, NSHARES);
    convert(slices, bits, bits, NSHARES);
}
#else
void mb_a2b(uint32_t *z, const uint32_t *x, size_t count, unsigned bits)
{
    for (size_t i = 0; i < MB_WORDS(count); i++)
        z[i] = x[i] & mb_low_bits(bits);
    for (size_t first = 0; first < count; first += MB_BLOCK)
        convert(MB_AT(z, first), mb_min(count - first, MB_BLOCK), bits, NSHARES);
}
#endif
