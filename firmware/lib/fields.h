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

#endif
