/* The harnesses are compiled among the scheme's own files, and reach it through its api.h alone. */
#include <stddef.h>
#include <stdint.h>

#include "api.h"

#define MB_PASTE(first, second) first##second
#define MB_JOIN(first, second) MB_PASTE(first, second)
#define MB_API(name) MB_JOIN(MUPQ_NAMESPACE, name)

/* pqm4's programs have these on their stack, and the bank of RAM that they are in changes cycles. */
#define MB_BUFFER(name, size) uint8_t name[size] __attribute__((section(".mb_above_stack"), aligned(8)))

MB_BUFFER(mb_public_key, MB_API(CRYPTO_PUBLICKEYBYTES));
MB_BUFFER(mb_secret_key, MB_API(CRYPTO_SECRETKEYBYTES));

/* What a call returned that was given a tampered input, and may refuse it in any way. */
int mb_returned;
