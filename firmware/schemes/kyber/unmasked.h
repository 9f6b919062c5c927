#ifndef MB_KYBER_UNMASKED_H
#define MB_KYBER_UNMASKED_H

#include "polynomials.h"

/* The noise for one nonce, with a bound of MB_ETA1 or MB_ETA2. */
void mb_kyber_sample_noise(mb_poly16 *noise, const uint8_t seed[MB_SEED_BYTES], unsigned nonce, unsigned eta);

#endif
