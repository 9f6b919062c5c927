/* The centred uniform sampler of uSaber, on all NSHARES shares. */
#ifndef MB_UNIFORM_H
#define MB_UNIFORM_H

#include "../../lib/masked.h"

/* The masked words that one block of 32 coefficients consumes. */
#define MB_UNIFORM_WORDS 2

/* Writes the first 1 to 32 coefficients of a block, as values with arithmetic shares in [0, q).
 * `bits` is a masked byte string, as the sponge squeezes it. Coefficient i is its bits 2i and 2i + 1,
 * read in two's complement: -2 to 1. No aliasing. */
void mb_uniform(uint32_t *z, const uint32_t *bits, unsigned count);

#endif
