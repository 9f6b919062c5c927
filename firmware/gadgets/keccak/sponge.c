/* The sponge, over any permutation. Sizes and positions are public, and every step is on one share. */
#include <string.h>

#include "keccak.h"
#include "refresh.h"

#define LAST_PADDING_BIT 0x80u

/* Up to four bytes that lie within one word of the state and one word of the caller's string. */
typedef struct {
    uint32_t *word;
    unsigned shift, size;
} piece;

MB_INLINE void permute_if_full(mb_sponge *sponge)
{
    if (sponge->position == sponge->rate) {
        mb_keccak_permute(sponge->state);
        sponge->position = 0;
    }
}

/* Moves past as many whole words as match bytes `done` onwards of a string of `size`. Gives their number. */
MB_INLINE size_t next_words(mb_sponge *sponge, size_t done, size_t size, uint32_t **words)
{
    permute_if_full(sponge);
    unsigned position = sponge->position;
    size_t count = (position | done) % 4 ? 0 : mb_min(size - done, sponge->rate - position) / 4;

    *words = MB_AT(sponge->state, position / 4);
    sponge->position = position + 4 * count;
    return count;
}

/* Moves past the piece that matches bytes `done` onwards of a string of `size`. */
MB_INLINE piece next_piece(mb_sponge *sponge, size_t done, size_t size)
{
    permute_if_full(sponge);
    unsigned position = sponge->position;
    unsigned bytes = mb_min(size - done, mb_min(4 - position % 4, 4 - done % 4));

    sponge->position = position + bytes;
    return (piece){MB_AT(sponge->state, position / 4), 8 * (position % 4), bytes};
}

void mb_sponge_start(mb_sponge *sponge, mb_sponge_function function)
{
    memset(sponge->state, 0, sizeof sponge->state);
    sponge->rate = function & 0xff;
    sponge->position = 0;
    sponge->suffix = function >> 8;
}

void mb_sponge_absorb(mb_sponge *sponge, const uint32_t *masked, size_t size)
{
    for (size_t done = 0; done < size;) {
        const uint32_t *source = MB_AT(masked, done / 4);
        uint32_t *words;
        size_t count = next_words(sponge, done, size, &words);

        if (count) {
            MB_FOR_WORDS_AND_SHARES(word, count, i, NSHARES) MB_AT(words, word)[i] ^= MB_AT(source, word)[i];
            done += 4 * count;
            continue;
        }
        piece next = next_piece(sponge, done, size);

        MB_FOR_SHARES(i, NSHARES)
            next.word[i] ^= (source[i] >> 8 * (done % 4) & mb_low_bits(8 * next.size)) << next.shift;
        done += next.size;
    }
}

void mb_sponge_absorb_public(mb_sponge *sponge, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size; done++) {
        piece next = next_piece(sponge, 0, 1);
        next.word[0] ^= (uint32_t)bytes[done] << next.shift;
        mb_wash();
    }
}

static void pad(mb_sponge *sponge)
{
    mb_sponge_absorb_public(sponge, &sponge->suffix, 1);
    *MB_AT(sponge->state, sponge->rate / 4 - 1) ^= LAST_PADDING_BIT << 24;
    mb_wash();
    sponge->position = sponge->rate;
    sponge->suffix = 0;
}

void mb_sponge_squeeze(mb_sponge *sponge, uint32_t *masked, size_t size)
{
    if (sponge->suffix)
        pad(sponge);
    for (size_t done = 0; done < size;) {
        uint32_t *target = MB_AT(masked, done / 4), *words;
        size_t count = next_words(sponge, done, size, &words);

        if (count) {
            mb_copy_words(target, words, count);
            done += 4 * count;
            continue;
        }
        piece next = next_piece(sponge, done, size);

        if (done % 4 == 0)
            mb_zero(target, NSHARES);
        MB_FOR_SHARES(i, NSHARES)
            target[i] |= (next.word[i] >> next.shift & mb_low_bits(8 * next.size)) << 8 * (done % 4);
        done += next.size;
    }
}

void mb_sponge_squeeze_public(mb_sponge *sponge, uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += 4) {
        MB_LOCAL(shares, 1);
        uint32_t word = 0;
        unsigned count = mb_min(size - done, 4);

        mb_sponge_squeeze(sponge, shares, count);
        mb_refresh(shares, NSHARES);
        MB_FOR_SHARES_UNWASHED(i, NSHARES) word ^= shares[i];
        word = mb_public(word);
        memcpy(bytes + done, &word, count);
        mb_wash();
    }
}
