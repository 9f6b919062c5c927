/* The centred binomial sampler of Kyber and Saber, on all NSHARES shares. */
#ifndef MB_BINOMIAL_H
#define MB_BINOMIAL_H

#include "../../lib/masked.h"

/* The masked words that one block of 32 coefficients consumes. */
#define MB_BINOMIAL_WORDS(eta) (2 * (eta))

/* Writes the first 1 to 32 coefficients of a block, as values with arithmetic shares in [0, q).
 * `bits` is a masked byte string, as the sponge squeezes it. Coefficient i is the weight of the eta
 * bits from bit 2 * eta * i on, minus the weight of the next eta. `eta` is the scheme's eta1 (mu / 2
 * in Saber) or its eta2, and no other. No aliasing. */
void mb_binomial(uint32_t *z, const uint32_t *bits, unsigned count, unsigned eta);

#endif
