/* SHA-3 and SHAKE (FIPS 202) without masks. Sizes are in bytes, and multiples of 8: in these KEMs
 * only a nonce of one or two bytes is ever left over, and it goes in with the padding. */
#ifndef MB_SHA3_H
#define MB_SHA3_H

#include <maskbench.h>

enum { MB_SHA3_256_RATE = 136, MB_SHA3_512_RATE = 72, MB_SHAKE_128_RATE = 168, MB_SHAKE_256_RATE = 136 };
/* The domain bits and the first bit of the padding. */
enum { MB_SHA3_ENDING = 0x06, MB_SHAKE_ENDING = 0x1f };

typedef struct {
    uint32_t state[50];
    unsigned rate, position;
} mb_sha3;

void mb_sha3_start(mb_sha3 *sponge, unsigned rate);
void mb_sha3_absorb(mb_sha3 *sponge, const void *input, size_t size);
/* `ending` is up to three last bytes of input, lowest first, followed by an MB_*_ENDING. */
void mb_sha3_finish(mb_sha3 *sponge, uint32_t ending);
/* The last step of that, for a caller that has absorbed the ending itself. */
MB_INLINE void mb_sha3_end_padding(mb_sha3 *sponge) {
    sponge->state[sponge->rate / 4 - 1] ^= 0x80000000; /* the rate's last bit is its last odd bit */
    sponge->position = sponge->rate;
}
void mb_sha3_squeeze(mb_sha3 *sponge, void *output, size_t size);

/* Starts, absorbs and finishes. */
void mb_sha3_open(mb_sha3 *sponge, unsigned rate, const void *input, size_t size, uint32_t ending);

/* The output may overlap the input. */
void mb_sha3_256(uint8_t digest[32], const void *input, size_t size);
void mb_sha3_512(uint8_t digest[64], const void *input, size_t size);

#endif
