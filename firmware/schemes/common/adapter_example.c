/* Joins a KEM to maskbench by its keys and ciphertexts as bytes. Call your own library here, and delete
 * decapsulate.c and masked.c, which stand in for it. */
#include <maskbench_adapter.h>
#include <maskbench_kem.h>

MB_ADAPTER_KEY static mb_kem_key key;

void mb_adapter_load_key(const uint8_t secret_key[MB_ADAPTER_SECRET_KEY_BYTES]) {
    mb_kem_load_key(&key, (const mb_kem_encoded_key *)secret_key);
}

int mb_adapter_decapsulate(uint8_t shared_key[MB_ADAPTER_SHARED_KEY_BYTES],
                           const uint8_t ciphertext[MB_ADAPTER_CIPHERTEXT_BYTES]) {
    return mb_kem_decapsulate(shared_key, ciphertext, MB_ADAPTER_CIPHERTEXT_BYTES, &key);
}
