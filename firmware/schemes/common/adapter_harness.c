#include <string.h>

#include "maskbench_adapter.h"

_Alignas(8) uint8_t mb_encoded_key[MB_ADAPTER_SECRET_KEY_BYTES];
_Alignas(8) uint8_t mb_ciphertext[MB_ADAPTER_CIPHERTEXT_BYTES], mb_shared_key[MB_ADAPTER_SHARED_KEY_BYTES];

int mb_op_load_key(void) {
    mb_adapter_load_key(mb_encoded_key);
    memset(mb_encoded_key, 0, sizeof mb_encoded_key);
    return 0;
}

int mb_op_run(void) { return mb_adapter_decapsulate(mb_shared_key, mb_ciphertext); }
