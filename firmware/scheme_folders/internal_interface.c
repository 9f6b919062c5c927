/* Reaches ML-DSA.Sign_internal and Verify_internal (FIPS 204, algorithms 7 and 8) through the public API.
 * With an empty context, that only hashes two zero bytes before the message, which are dropped here.
 * This is never in an image whose cycles are reported. */
#include <stddef.h>
#include <stdint.h>

/* The host sets it, and sees by it whether the scheme hashes in this way. */
uint32_t mb_drops_prefix;

__attribute__((weak)) void __real_shake256_inc_absorb(void *state, const uint8_t *input, size_t size);

void __wrap_shake256_inc_absorb(void *state, const uint8_t *input, size_t size) {
    if (mb_drops_prefix && size == 2 && !input[0] && !input[1]) mb_drops_prefix = 0;
    else __real_shake256_inc_absorb(state, input, size);
}
