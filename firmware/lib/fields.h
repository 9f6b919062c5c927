/* From a masked byte string to the values packed in it. */
#ifndef MB_FIELDS_H
#define MB_FIELDS_H

#include "masked.h"

/* Writes 32 values from `width` masked words, one share at a time, for a constant `width` below 32.
 * Value i starts with the bits from width * i on; its bits past `width` are arbitrary. No aliasing. */
MB_INLINE void mb_unpack_fields(uint32_t *restrict values, const uint32_t *restrict words, unsigned width)
{
    MB_SHARE_BY_SHARE(share, NSHARES) {
        MB_FOR_BLOCK(i) {
            unsigned word = width * i / 32, shift = width * i % 32;
            uint32_t field = MB_AT(words, word)[share] >> shift;

            if (shift + width > 32)
                field |= MB_AT(words, word + 1)[share] << (32 - shift);
            MB_AT(values, i)[share] = field;
        }
    }
}

/* Exchanges the bits of `low` under mask << by with the bits of `high` under mask. */
MB_INLINE void mb_exchange_bits(uint32_t *low, uint32_t *high, unsigned by, uint32_t mask) {
    uint32_t difference = (*high ^ *low >> by) & mask;

    *high ^= difference;
    *low ^= difference << by;
}

/* Writes four slices from the 32 fields of four bits in four masked words, without unpacking them. Each step exchanges
 * one bit of a word's number with one of a position in it. */
MB_INLINE void mb_slice_nibbles(uint32_t *restrict slices, const uint32_t *restrict words) {
    MB_SHARE_BY_SHARE(share, NSHARES) {
        uint32_t a = MB_AT(words, 0)[share], b = MB_AT(words, 1)[share];
        uint32_t c = MB_AT(words, 2)[share], d = MB_AT(words, 3)[share];

        mb_exchange_bits(&a, &c, 16, 0x0000ffff), mb_exchange_bits(&b, &d, 16, 0x0000ffff);
        mb_exchange_bits(&a, &c, 4, 0x0f0f0f0f), mb_exchange_bits(&b, &d, 4, 0x0f0f0f0f);
        mb_exchange_bits(&a, &c, 1, 0x55555555), mb_exchange_bits(&b, &d, 1, 0x55555555);
        mb_exchange_bits(&a, &b, 8, 0x00ff00ff), mb_exchange_bits(&c, &d, 8, 0x00ff00ff);
        mb_exchange_bits(&a, &b, 2, 0x33333333), mb_exchange_bits(&c, &d, 2, 0x33333333);
        MB_AT(slices, 0)[share] = a, MB_AT(slices, 1)[share] = c;
        MB_AT(slices, 2)[share] = b, MB_AT(slices, 3)[share] = d;
    }
}

#endif
