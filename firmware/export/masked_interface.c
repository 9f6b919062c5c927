/* The public functions that work on shares. */
#include "kem.h"
#include "public.h"
#include "wipe.h"

_Static_assert(sizeof(mb_masked_key) == sizeof(mb_kem_key), "the masked key");
_Static_assert(_Alignof(mb_masked_key) >= _Alignof(mb_kem_key), "its alignment");
_Static_assert(MB_SECRET_KEY_SIZE == sizeof(mb_kem_encoded_key), "the secret key");
_Static_assert(MB_CIPHERTEXT_SIZE == MB_CIPHERTEXT_BYTES, "the ciphertext");

void mb_mask_key(mb_masked_key *key, const uint8_t secret_key[MB_SECRET_KEY_SIZE])
{
    mb_kem_load_key((mb_kem_key *)key, (const mb_kem_encoded_key *)secret_key);
    mb_wipe(MB_MASK_KEY_WIPE);
}

int mb_decapsulate(uint8_t shared_key[MB_SHARED_KEY_SIZE], const uint8_t *ciphertext, size_t size,
                   mb_masked_key *key)
{
    int status = mb_kem_decapsulate(shared_key, ciphertext, size, (mb_kem_key *)key);

    mb_wipe(MB_DECAPS_WIPE);
    return status;
}
