/* Between values and slices, one share at a time. Every variant uses these same routines. */
#ifndef MB_TRANSPOSE_H
#define MB_TRANSPOSE_H

#include "masked.h"

/* Writes `bits` slices (1 to 32) from 32 values, whose higher bits are ignored. No aliasing. */
void mb_slice_block(uint32_t *slices, const uint32_t *values, unsigned bits, unsigned shares);

/* Writes 32 values below 2^bits from `bits` slices. No aliasing. */
void mb_unslice_block(uint32_t *values, const uint32_t *slices, unsigned bits, unsigned shares);

void mb_slice_partial(uint32_t *slices, const uint32_t *values, unsigned count, unsigned bits,
                      unsigned shares);
void mb_unslice_partial(uint32_t *values, const uint32_t *slices, unsigned count, unsigned bits,
                        unsigned shares);

/* The same for 1 to 32 values. The unused positions of the slices are sharings of 0. */
MB_INLINE void mb_slice(uint32_t *slices, const uint32_t *values, unsigned count, unsigned bits,
                        unsigned shares)
{
    if (count == MB_BLOCK)
        mb_slice_block(slices, values, bits, shares);
    else
        mb_slice_partial(slices, values, count, bits, shares);
}

MB_INLINE void mb_unslice(uint32_t *values, const uint32_t *slices, unsigned count, unsigned bits,
                          unsigned shares)
{
    if (count == MB_BLOCK)
        mb_unslice_block(values, slices, bits, shares);
    else
        mb_unslice_partial(values, slices, count, bits, shares);
}

#endif
