#include "trng.h"

#include <string.h>

/* SplitMix64 (Steele, Lea and Flood, 2014), with its published constants. Like the tracer's, it
 * gives 1 for 0, so that firmware which rejects a zero never takes that branch by chance. */
static uint32_t draw(Trng *trng) {
    if (++trng->drawn == trng->config.lost_word) return 0;
    uint64_t z = trng->state += 0x9E3779B97F4A7C15u;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9u;
    z = (z ^ z >> 27) * 0x94D049BB133111EBu;
    uint32_t word = (z ^ z >> 31) >> 32;
    return trng->config.zeros ? 0 : word + !word;
}

void trng_fill(Trng *trng) {
    memset(trng->done_at, 0, sizeof trng->done_at);
    trng->oldest = 0;
    trng->ready_at = 0;
    trng->words_left = trng->config.batch_words;
}

void trng_reset(Trng *trng, uint64_t seed) {
    trng_fill(trng);
    trng->state = seed;
    trng->drawn = 0;
    trng->next_word = draw(trng);
}

/* The emptied slot is refilled once the generator has finished its last batch. */
static void plan_batch(Trng *trng, uint64_t now) {
    uint32_t held = trng->config.batches_held, newest = trng->oldest ? trng->oldest - 1 : held - 1;
    uint64_t start = now * TRNG_TICKS_PER_CYCLE, last_done = trng->done_at[newest];
    /* A word read in the cycle in which it became ready loses no fraction of that cycle. */
    if (last_done + TRNG_TICKS_PER_CYCLE > start) start = last_done;
    /* Its beat went on while it was full. The first read after a rest sets the phase. */
    else if (trng->config.free_running && last_done) start -= (start - last_done) % trng->config.batch_ticks;
    trng->done_at[trng->oldest] = start + trng->config.batch_ticks;
    if (++trng->oldest == held) trng->oldest = 0;
    trng->words_left = trng->config.batch_words;
    trng->ready_at = (trng->done_at[trng->oldest] + TRNG_TICKS_PER_CYCLE - 1) / TRNG_TICKS_PER_CYCLE;
}

uint32_t trng_take(Trng *trng, uint64_t now) {
    uint32_t word = trng->next_word;
    trng->next_word = draw(trng);
    if (trng->config.batch_ticks && --trng->words_left == 0) plan_batch(trng, now);
    return word;
}
