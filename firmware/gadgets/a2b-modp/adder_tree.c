/* Conversion by a tree of masked additions modulo q, whose operands are refreshed first. It works on
 * slices if BITSLICED and otherwise on values. */
#include "a2b_modp.h"
#include "add_modp.h"
#include "mod_q.h"
#include "refresh.h"
#include "transpose.h"
#include "tree.h"

MB_INLINE void add_halves(uint32_t *sum, uint32_t *low, uint32_t *high, unsigned words, unsigned bits,
                          unsigned shares)
{
    (void)bits;
    for (unsigned word = 0; word < words; word++) {
        mb_refresh(MB_AT(low, word), shares);
        mb_refresh(MB_AT(high, word), shares);
    }
#if BITSLICED
    mb_add_modp_slices(sum, low, high, shares);
#else
    mb_add_modp(sum, low, high, words, shares);
#endif
}

MB_DEFINE_TREE(convert, add_halves)

#if BITSLICED
void mb_a2b_modp_to_slices(uint32_t *slices, const uint32_t *x, unsigned count)
{
    mb_slice(slices, x, count, MB_Q_BITS, NSHARES);
    convert(slices, MB_Q_BITS, MB_Q_BITS, NSHARES);
}
#else
void mb_a2b_modp(uint32_t *z, const uint32_t *x, size_t count)
{
    mb_copy_words(z, x, count);
    for (size_t first = 0; first < count; first += MB_BLOCK)
        convert(MB_AT(z, first), mb_min(count - first, MB_BLOCK), MB_Q_BITS, NSHARES);
}
#endif
