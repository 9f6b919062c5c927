/* ML-KEM (FIPS 203) and round-3 Kyber. The parameter set comes from firmware/parameter_sets.toml. */
#ifndef MB_SCHEME_H
#define MB_SCHEME_H

#define MB_PUBLIC_BITS 12
#define MB_SECRET_BITS 12
/* d and z. */
#define MB_KEYGEN_COIN_BYTES 64
#define MB_KDF_ENDING MB_SHAKE_ENDING

/* The polynomials that an unmasked operation has on the stack: two vectors and two more. */
#define MB_KEYGEN_POLYNOMIAL_BYTES (512 * (2 * MB_RANK + 2))
#define MB_ENCRYPTION_POLYNOMIAL_BYTES MB_KEYGEN_POLYNOMIAL_BYTES

#endif
