/* The centred binomial distribution without masks, several coefficients to a word. */
#ifndef MB_UNMASKED_NOISE_H
#define MB_UNMASKED_NOISE_H

#include "../../lib/bytes.h"

/* Coefficient `index` of the 32 in 8 * eta bytes, for a constant eta of 2 to 5. Under MB_FOR_FIELDS
 * the compiler weighs each word once for all of its coefficients. */
MB_INLINE int32_t mb_binomial_field(const uint8_t *bytes, unsigned index, unsigned eta)
{
    const unsigned per_word = eta == 2 ? 8 : eta == 5 ? 2 : 4, width = 2 * eta * per_word;
    const uint32_t ones = 1u | 1u << 2 * eta;
    const uint32_t fours = per_word > 2 ? ones | ones << 4 * eta : ones;
    const uint32_t coefficients = per_word > 4 ? fours | fours << 16 : fours; /* the low bit of each */
    const uint32_t halves = coefficients | coefficients << eta;
    const uint32_t low_halves = (coefficients << eta) - coefficients;
    uint32_t word = mb_load_field(bytes, index / per_word, width), weights = 0;

    _Pragma("GCC unroll 5") for (unsigned bit = 0; bit < eta; bit++) weights += word >> bit & halves;
    uint32_t raised = (weights & low_halves) + eta * coefficients - (weights >> eta & low_halves);

    return (int32_t)(raised >> index % per_word * 2 * eta & ((1u << 2 * eta) - 1)) - (int32_t)eta;
}

#endif
