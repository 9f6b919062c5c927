/* What a KEM with a key layout of its own defines. Every name here is prefixed, so it can be included
 * beside the headers of any library. */
#ifndef MASKBENCH_ADAPTER_H
#define MASKBENCH_ADAPTER_H

#include <stdint.h>

#ifndef MB_ADAPTER_SECRET_KEY_BYTES
#error "this header needs form = \"bytes\" in variant.toml"
#endif

/* The build defines the other two sizes, which are those of the specification. */
#define MB_ADAPTER_SHARED_KEY_BYTES 32

/* Marks the variable that holds the masked key, which then counts in no metric, like the key of our
 * own variants. Nothing initialises it. */
#define MB_ADAPTER_KEY __attribute__((section(".mb_above_stack"), aligned(8)))

/* Masks the key and keeps it for all later decapsulations. This call is not measured, and
 * `secret_key` is cleared when it returns. */
void mb_adapter_load_key(const uint8_t secret_key[MB_ADAPTER_SECRET_KEY_BYTES]);

/* The measured call. Returns 0, also for an invalid ciphertext, which gives the rejection key. */
int mb_adapter_decapsulate(uint8_t shared_key[MB_ADAPTER_SHARED_KEY_BYTES],
                           const uint8_t ciphertext[MB_ADAPTER_CIPHERTEXT_BYTES]);

#endif
