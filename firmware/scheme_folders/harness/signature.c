#include "harness.h"

MB_BUFFER(mb_message, MB_MESSAGE_ROOM);
MB_BUFFER(mb_signed_message, MB_MESSAGE_ROOM + MB_API(CRYPTO_BYTES));
/* Opening may use as much room as the signed message takes. */
uint8_t mb_opened_message[sizeof mb_signed_message] __attribute__((aligned(8)));
/* Wide enough for pqm4's size_t and for NIST's unsigned long long. The host clears them. */
uint64_t mb_message_size, mb_signed_size;

#ifdef MB_TAKES_CONTEXT
uint8_t mb_context[255];
uint32_t mb_context_size;
#define SIGN(output, size, input, input_size, key) \
    MB_API(crypto_sign_ctx)(output, size, input, input_size, mb_context, mb_context_size, key)
#define OPEN(output, size, input, input_size, key) \
    MB_API(crypto_sign_open_ctx)(output, size, input, input_size, mb_context, mb_context_size, key)
#else
#define SIGN MB_API(crypto_sign)
#define OPEN MB_API(crypto_sign_open)
#endif

int mb_op_generate(void) { return MB_API(crypto_sign_keypair)(mb_public_key, mb_secret_key); }

int mb_op_run(void) {
    return SIGN(mb_signed_message, (void *)&mb_signed_size, mb_message, mb_message_size, mb_secret_key);
}

int mb_op_verify(void) {
    return OPEN(mb_opened_message, (void *)&mb_message_size, mb_signed_message, mb_signed_size, mb_public_key);
}

int mb_op_try(void) {
    mb_returned = mb_op_verify();
    return 0;
}
