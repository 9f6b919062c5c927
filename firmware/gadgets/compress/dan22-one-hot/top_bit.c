/* Only the carries of the lower chunks are kept, and of the last chunk only its top bit. */
#include "fixed_point.h"
#include "one_hot.h"

#define CHUNK MB_ONE_HOT_CHUNK_BITS

/* The positions of the register that have bit b set. */
static const uint32_t positions_with_bit[] = {0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0, 0xff00ff00, 0xffff0000};

void mb_compress(uint32_t *z, const uint32_t *x, size_t count, unsigned bits)
{
    const unsigned top = fraction_bits(1);
    uint32_t rescaled[NSHARES], hot[NSHARES];

    (void)bits;
    for (; count; count--, z += NSHARES, x += NSHARES) {
        unsigned offset = 0;

        to_fixed_point(rescaled, x, 1, 1);
        mb_one_hot_start(hot);
        for (; top - offset >= MB_ONE_HOT_LAST_BITS; offset += CHUNK) {
            mb_one_hot_add_chunks(hot, rescaled, offset, CHUNK);
            MB_FOR_SHARES(i, NSHARES) hot[i] = mb_one_hot_carry(hot[i], CHUNK);
        }
        mb_one_hot_add_chunks(hot, rescaled, offset, MB_ONE_HOT_LAST_BITS);
        MB_FOR_SHARES(i, NSHARES) z[i] = mb_one_hot_parities(hot[i] & positions_with_bit[top - offset]) & 1;
    }
}
