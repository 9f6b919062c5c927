/* Little-endian words and bit fields in byte strings of any alignment. */
#ifndef MB_BYTES_H
#define MB_BYTES_H

#include <maskbench.h>

typedef uint32_t __attribute__((aligned(1), may_alias)) mb_unaligned_word;

MB_INLINE uint32_t mb_load_word(const void *bytes)
{
    return *(const mb_unaligned_word *)bytes;
}

MB_INLINE void mb_store_word(void *bytes, uint32_t word)
{
    *(mb_unaligned_word *)bytes = word;
}

/* Unrolls a loop over 32 fields, so that the functions below need no shift by a variable. */
#define MB_FOR_FIELDS(index) _Pragma("GCC unroll 32") for (unsigned index = 0; index < 32; index++)

/* Field `index` of the 32 fields of `bits` bits (1 to 32) that fill 4 * bits bytes. */
MB_INLINE uint32_t mb_load_field(const uint8_t *bytes, unsigned index, unsigned bits)
{
    unsigned word = index * bits / 32, shift = index * bits % 32;
    uint32_t field = mb_load_word(bytes + 4 * word) >> shift;

    if (shift + bits > 32)
        field |= mb_load_word(bytes + 4 * word + 4) << (32 - shift);
    return field & UINT32_MAX >> (32 - bits);
}

/* Stores all 32 fields when called for each in turn. `pending` starts as 0; `field` is below 2^bits,
 * and `bits` below 32. */
MB_INLINE void mb_store_field(uint8_t *bytes, uint32_t *pending, unsigned index, unsigned bits,
                              uint32_t field)
{
    unsigned word = index * bits / 32, shift = index * bits % 32;

    *pending |= field << shift;
    if (shift + bits >= 32) {
        mb_store_word(bytes + 4 * word, *pending);
        *pending = field >> (32 - shift);
    }
}

#endif
