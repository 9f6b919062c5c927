#include "a2b.h"
#include "one_hot.h"

#define CHUNK MB_ONE_HOT_CHUNK_BITS

void mb_a2b(uint32_t *z, const uint32_t *x, size_t count, unsigned bits)
{
    uint32_t hot[NSHARES], digits[NSHARES];

    for (; count; count--, z += NSHARES, x += NSHARES) {
        unsigned offset = 0;

        mb_one_hot_start(hot);
        mb_zero(digits, NSHARES);
        for (; bits - offset > MB_ONE_HOT_LAST_BITS; offset += CHUNK) {
            mb_one_hot_add_chunks(hot, x, offset, CHUNK);
            MB_FOR_SHARES(i, NSHARES) {
                digits[i] |= mb_one_hot_digit(hot[i], CHUNK) << offset;
                hot[i] = mb_one_hot_carry(hot[i], CHUNK);
            }
        }
        /* The last chunk may wrap around the register, since its carry is not needed. */
        mb_one_hot_add_chunks(hot, x, offset, MB_ONE_HOT_LAST_BITS);
        MB_FOR_SHARES(i, NSHARES) {
            uint32_t last = mb_one_hot_digit(hot[i], MB_ONE_HOT_LAST_BITS);
            z[i] = (digits[i] | last << offset) & mb_low_bits(bits);
        }
    }
}
