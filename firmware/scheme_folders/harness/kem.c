#include "harness.h"

MB_BUFFER(mb_ciphertext, MB_API(CRYPTO_CIPHERTEXTBYTES));
MB_BUFFER(mb_shared_key, MB_API(CRYPTO_BYTES));

int mb_op_generate(void) { return MB_API(crypto_kem_keypair)(mb_public_key, mb_secret_key); }

int mb_op_encapsulate(void) { return MB_API(crypto_kem_enc)(mb_ciphertext, mb_shared_key, mb_public_key); }

int mb_op_run(void) { return MB_API(crypto_kem_dec)(mb_shared_key, mb_ciphertext, mb_secret_key); }

int mb_op_try(void) {
    mb_returned = mb_op_run();
    return 0;
}
