#include "sha3.h"

#include "bytes.h"

#define LANE_BYTES 8

void mb_sha3_permute(uint32_t state[50]);

typedef struct {
    uint32_t first, second;
} lane;

/* Swaps the bits of `second` under `mask` with the bits of `first` that lie `distance` above them. */
MB_INLINE lane swap_bits(lane words, unsigned distance, uint32_t mask)
{
    uint32_t difference = (words.second ^ words.first >> distance) & mask;

    return (lane){words.first ^ difference << distance, words.second ^ difference};
}

MB_INLINE lane swap_halves(lane words)
{
    lane swapped;

    __asm__("pkhbt %0, %1, %2, lsl #16" : "=r"(swapped.first) : "r"(words.first), "r"(words.second));
    __asm__("pkhtb %0, %2, %1, asr #16" : "=r"(swapped.second) : "r"(words.first), "r"(words.second));
    return swapped;
}

/* From the low and high word to the even and odd bits. */
MB_INLINE lane interleave(lane words)
{
    words = swap_bits(swap_halves(words), 8, 0x00ff00ff);
    return swap_bits(swap_bits(swap_bits(words, 4, 0x0f0f0f0f), 2, 0x33333333), 1, 0x55555555);
}

MB_INLINE lane deinterleave(lane words)
{
    words = swap_bits(swap_bits(swap_bits(words, 1, 0x55555555), 2, 0x33333333), 4, 0x0f0f0f0f);
    return swap_halves(swap_bits(words, 8, 0x00ff00ff));
}

MB_INLINE void add_lane(uint32_t *state, lane words)
{
    words = interleave(words);
    state[0] ^= words.first;
    state[1] ^= words.second;
}

/* Permutes if the rate is used up, and returns how many of `size` bytes the rest of it holds. */
MB_INLINE size_t make_room(mb_sha3 *sponge, size_t size)
{
    if (sponge->position == sponge->rate) {
        mb_sha3_permute(sponge->state);
        sponge->position = 0;
    }
    return size < sponge->rate - sponge->position ? size : sponge->rate - sponge->position;
}

void mb_sha3_start(mb_sha3 *sponge, unsigned rate)
{
    uint32_t zero = mb_barrier(0); /* spares a call of memset */

    _Pragma("GCC unroll 10") for (unsigned word = 0; word < 50; word++) sponge->state[word] = zero;
    sponge->rate = rate;
    sponge->position = 0;
}

void mb_sha3_absorb(mb_sha3 *sponge, const void *input, size_t size)
{
    for (const uint8_t *next = input, *end = next + size; next != end;) {
        size_t piece = make_room(sponge, end - next);
        uint32_t *state = sponge->state + sponge->position / 4;

        sponge->position += piece;
        for (const uint8_t *stop = next + piece; next != stop; next += LANE_BYTES, state += 2)
            add_lane(state, (lane){mb_load_word(next), mb_load_word(next + 4)});
    }
}

void mb_sha3_finish(mb_sha3 *sponge, uint32_t ending)
{
    make_room(sponge, LANE_BYTES);
    add_lane(sponge->state + sponge->position / 4, (lane){ending, 0});
    mb_sha3_end_padding(sponge);
}

void mb_sha3_squeeze(mb_sha3 *sponge, void *output, size_t size)
{
    for (uint8_t *next = output, *end = next + size; next != end;) {
        size_t piece = make_room(sponge, end - next);
        const uint32_t *state = sponge->state + sponge->position / 4;

        sponge->position += piece;
        for (const uint8_t *stop = next + piece; next != stop; next += LANE_BYTES, state += 2) {
            lane words = deinterleave((lane){state[0], state[1]});
            mb_store_word(next, words.first);
            mb_store_word(next + 4, words.second);
        }
    }
}

void mb_sha3_open(mb_sha3 *sponge, unsigned rate, const void *input, size_t size, uint32_t ending)
{
    mb_sha3_start(sponge, rate);
    mb_sha3_absorb(sponge, input, size);
    mb_sha3_finish(sponge, ending);
}

void mb_sha3_256(uint8_t digest[32], const void *input, size_t size)
{
    mb_sha3 sponge;

    mb_sha3_open(&sponge, MB_SHA3_256_RATE, input, size, MB_SHA3_ENDING);
    mb_sha3_squeeze(&sponge, digest, 32);
}

void mb_sha3_512(uint8_t digest[64], const void *input, size_t size)
{
    mb_sha3 sponge;

    mb_sha3_open(&sponge, MB_SHA3_512_RATE, input, size, MB_SHA3_ENDING);
    mb_sha3_squeeze(&sponge, digest, 64);
}
