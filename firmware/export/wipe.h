/* How much of the stack each public function clears. worker/tests/test_library_wipes.py holds these to what is used. */
#ifndef MB_WIPE_H
#define MB_WIPE_H

#include "kem.h"

void mb_wipe(size_t bytes);

/* All of an unmasked operation but its polynomials, with some 500 bytes to spare at -O0. */
#define MB_FRAME_BYTES 2560

#define MB_KEYGEN_WIPE (MB_KEYGEN_POLYNOMIAL_BYTES + MB_FRAME_BYTES)
#define MB_ENCAPS_WIPE (MB_ENCRYPTION_POLYNOMIAL_BYTES + MB_FRAME_BYTES)
#define MB_MASK_KEY_WIPE 1024

#if NSHARES == 1
#define MB_DECAPS_WIPE (MB_ENCAPS_WIPE + MB_CIPHERTEXT_BYTES)
#else
/* The depth depends on the gadgets. This is what every variant takes at the least, so the wipe adds none. It holds all
 * that is ever unmasked, and each share of the vector, of a product, of a block and of the sponge. */
#define MB_DECAPS_WIPE (NSHARES * ((MB_RANK + 1) * sizeof(mb_poly16) + 4 * MB_BLOCK + 200) + 2048)
#endif

#endif
