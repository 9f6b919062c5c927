#ifndef MB_SABER_UNMASKED_H
#define MB_SABER_UNMASKED_H

#include "polynomials.h"

/* A secret vector, not yet transformed. */
void mb_saber_sample_secret(saber_vector *secret, const uint8_t seed[MB_SEED_BYTES]);

/* Rounds from q to p, and packs. */
void mb_saber_round(uint8_t *bytes, const mb_poly16 *product);

#endif
