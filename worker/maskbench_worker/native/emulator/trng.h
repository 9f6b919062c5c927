/* The TRNG as a timed peripheral. Times inside it are in ticks, fractions of a cycle. */
#ifndef MB_TRNG_H
#define MB_TRNG_H

#include <stdbool.h>
#include <stdint.h>

enum { RNG_BASE = 0x50060800, RNG_SR = RNG_BASE + 4, RNG_DR = RNG_BASE + 8, RNG_CR_RNGEN = 4 };
enum { TRNG_TICKS_PER_CYCLE = 10000, TRNG_MAX_BATCHES = 64 };

typedef struct {
    uint64_t batch_ticks;
    uint32_t batch_words, batches_held;
    uint32_t free_running; /* batches end on a fixed beat, whenever they are read */
    uint32_t zeros;        /* every word is 0 */
    uint32_t strict;       /* reading DR too early is a fault */
    uint32_t lost_word;    /* counted from 1 in each call: this read of DR gives 0, and uses up no word */
} TrngConfig;

typedef struct {
    TrngConfig config;
    uint64_t done_at[TRNG_MAX_BATCHES]; /* a ring of the batches held or planned */
    uint32_t oldest, words_left;
    uint64_t ready_at; /* the cycle from which DR holds a fresh word */
    uint64_t state, drawn;
    uint32_t next_word;
} Trng;

/* Reseeds the generator and fills it, as after a long rest. */
void trng_reset(Trng *trng, uint64_t seed);
/* Only fills it. */
void trng_fill(Trng *trng);
/* Takes `next_word`, which must be ready at `now`. */
uint32_t trng_take(Trng *trng, uint64_t now);

#endif
