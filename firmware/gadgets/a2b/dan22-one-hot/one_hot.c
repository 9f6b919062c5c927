#include "a2b.h"
#include "one_hot.h"

#define CHUNK MB_ONE_HOT_CHUNK_BITS

/* Rotates by the chunk of every share at `offset`, which adds those chunks to the encoded carry. */
MB_INLINE void add_chunks(uint32_t *hot, const uint32_t *x, unsigned offset, uint32_t chunk_mask)
{
    MB_FOR_SHARES(i, NSHARES) mb_one_hot_rotate(hot, x[i] >> offset & chunk_mask);
}

void mb_a2b(uint32_t *z, const uint32_t *x, size_t count, unsigned bits)
{
    uint32_t hot[NSHARES], digits[NSHARES];

    for (; count; count--, z += NSHARES, x += NSHARES) {
        unsigned offset = 0;

        mb_one_hot_start(hot);
        mb_zero(digits, NSHARES);
        for (; bits - offset > MB_ONE_HOT_LAST_BITS; offset += CHUNK) {
            add_chunks(hot, x, offset, mb_low_bits(CHUNK));
            MB_FOR_SHARES(i, NSHARES) {
                digits[i] |= mb_one_hot_digit(hot[i], CHUNK) << offset;
                hot[i] = mb_one_hot_carry(hot[i], CHUNK);
            }
        }
        /* The last chunk may wrap around the register, since its carry is not needed. */
        add_chunks(hot, x, offset, mb_low_bits(MB_ONE_HOT_LAST_BITS));
        MB_FOR_SHARES(i, NSHARES) {
            uint32_t last = mb_one_hot_digit(hot[i], MB_ONE_HOT_LAST_BITS);
            z[i] = (digits[i] | last << offset) & mb_low_bits(bits);
        }
    }
}
