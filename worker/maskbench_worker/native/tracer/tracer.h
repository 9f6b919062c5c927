/* The state of LANES cores that follow one instruction stream, and the leakage models: every change
 * of a register, port or bus goes through a function here, which takes its sample. */
#ifndef LEAK_TRACER_H
#define LEAK_TRACER_H

#include <stddef.h>
#include <string.h>

#include "../thumb/devices.h"
#include "api.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))
/* No lane depends on another, even where a result replaces an operand. */
#define EACH_LANE _Pragma("clang loop vectorize(assume_safety)") for (unsigned i = 0; i < LANES; i++)

typedef uint32_t Lanes[LANES] __attribute__((aligned(64)));

enum { PORT_A, PORT_B, PORT_C, RESULT_LATCH, LOAD_LATCH, STORE_LATCH, LATCHES };
enum { FLAGS = NONE + 1, GE_FLAGS, TAINTS };
enum { PAGE_WORDS = 16, CALL_DEPTH = 256 };

/* RAM is spread over the lanes a page at a time, when a call first touches it. */
typedef struct {
    Bank bank;
    Lanes *words;
    uint32_t *writers;
    Word *known;
    uint8_t *page_is_spread;
    bool is_alias;
} Memory;

typedef struct {
    uint8_t of[TAINTS];
} Taints;

typedef struct {
    Insn insn;
    /* 0, or 1 more than the index of its site of each kind. */
    uint16_t site[SITE_KINDS];
} Fetched;

struct Tracer {
    Lanes registers[NONE + 1], latches[LATCHES];
    /* N and V are bit 31, Z is set where `nonzero` is 0, C is 0 or 1, and GE is 255 in each byte. */
    Lanes negative, nonzero, carry, overflow, ge;
    /* All ones in the lanes that execute this instruction. It counts only if `masked`. */
    Lanes active;
    /* Where each lane goes next, if `jumped`. */
    Lanes targets;
    /* Room for the two sides of a sample and for their difference, without what is public. */
    Lanes shown[2], difference;
    uint8_t rows[CHUNK][LANES];
    bool masked, jumped, traced, zero_masks, has_public;
    uint8_t it_state, control_taint;
    /* The `use` that a store gives a word now. */
    uint8_t storing;
    /* PRIMASK, BASEPRI and FAULTMASK, which firmware saves around what must not be interrupted. */
    Lanes interrupt_masks[3];
    const Call *call;
    /* The models that take samples now. */
    uint32_t sampling, buffered;
    uint32_t pc, register_writers[NONE + 1], latch_writers[LATCHES];
    Taints taints;
    uint64_t generators[LANES], exported;
    Recording recording;
    Outcome outcome;
    /* The branch whose ways have not met yet. */
    Site *open_site;
    Memory memories[MAX_BANKS];
    uint32_t memory_count, site_count;
    Fetched *code;
    Site sites[MAX_SITES];
};

void compute(Tracer *t, const Insn *in, bool sets_flags);
void transfer(Tracer *t, const Insn *in);
void flush_samples(Tracer *t);
/* One access for the active lanes, to what is not memory. */
uint32_t load_from_device(Tracer *t, uint32_t address, uint8_t *taint);
void store_to_device(Tracer *t, const uint32_t *addresses, uint32_t offset, unsigned bytes, const uint32_t *data);
void access_special_register(Tracer *t, const Insn *in);
/* The taint of a word, which is public if it is made of the public symbols' bytes. */
uint8_t declassified(Tracer *t, const uint32_t *values, uint8_t taint);
/* A word with zeros for what is public in it. `side` is 0 or 1. */
const uint32_t *without_public(Tracer *t, const uint32_t *values, uint8_t taint, unsigned side);
/* x ^ y, with zeros for the public symbols' bytes. */
const uint32_t *secret_difference(Tracer *t, const uint32_t *x, const uint32_t *y);
/* Makes public what a public function has unmasked, as it returns. */
void publish_results(Tracer *t);
/* Notes `values`, on which the timing of this instruction depends, in the active lanes. */
void observe(Tracer *t, const Insn *in, SiteKind kind, const uint32_t *values, uint8_t taint);

/* Every instruction here is the start of a Fetched. */
INLINE unsigned site_number(const Insn *in, SiteKind kind) { return ((const Fetched *)in)->site[kind]; }

INLINE void stop(Tracer *t, Ending ending, uint32_t detail) {
    if (t->outcome.ending == RUNNING) t->outcome.ending = ending, t->outcome.pc = t->pc, t->outcome.detail = detail;
}

INLINE size_t pages_of(const Bank *bank) { return bank->size / 4 / PAGE_WORDS + 1; }

/* `index` runs over the words of RAM that a call has touched since the last reset. */
#define EACH_SPREAD_WORD(t, memory, index) \
    for (Memory *memory = (t)->memories; memory < (t)->memories + (t)->memory_count; memory++) \
        for (uint32_t page = 0; memory->words && !memory->is_alias && page < pages_of(&memory->bank); page++) \
            if (memory->page_is_spread[page]) \
                for (uint32_t index = page * PAGE_WORDS; \
                     index < (page + 1) * PAGE_WORDS && index < memory->bank.size / 4; index++)

INLINE bool is_public(uint8_t taint) { return (taint & (FROM_PUBLIC | FROM_SHARE)) == FROM_PUBLIC; }

/* What the models see of a word. */
INLINE const uint32_t *shown(Tracer *t, const uint32_t *values, uint8_t taint, unsigned side) {
    return __builtin_expect(t->has_public, false) ? without_public(t, values, taint, side) : values;
}

INLINE uint8_t settled(uint8_t taint) { return taint & (FROM_SHARE | FROM_MASK) ? taint & ~FROM_STATE : taint; }

INLINE bool is_uniform(const uint32_t *values) {
    uint32_t differences = 0;
    EACH_LANE differences |= values[i] ^ values[0];
    return !differences;
}

/* SplitMix64, as in the emulator's generator. */
INLINE uint64_t mix(uint64_t state) {
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9u;
    state = (state ^ state >> 27) * 0x94D049BB133111EBu;
    return state ^ state >> 31;
}
#define MIX_STEP 0x9E3779B97F4A7C15u

#ifdef __AVX2__
/* The Hamming distances of 16 halfwords, from a table of nibbles. */
INLINE __m256i halfword_distances(const uint32_t *x, const uint32_t *y) {
    const __m256i weights = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const __m256i nibble = _mm256_set1_epi8(15);
    __m256i bits = _mm256_load_si256((const __m256i *)x) ^ _mm256_load_si256((const __m256i *)y);
    __m256i bytes = _mm256_add_epi8(_mm256_shuffle_epi8(weights, bits & nibble),
                                    _mm256_shuffle_epi8(weights, _mm256_srli_epi16(bits, 4) & nibble));
    return _mm256_maddubs_epi16(bytes, _mm256_set1_epi8(1));
}

INLINE __m256i word_distances(const uint32_t *x, const uint32_t *y) {
    __m256i halves = _mm256_packus_epi16(halfword_distances(x, y), halfword_distances(x + 8, y + 8));
    return _mm256_maddubs_epi16(halves, _mm256_set1_epi8(1));
}

INLINE void distances(uint8_t *row, const uint32_t *x, const uint32_t *y) {
    for (unsigned i = 0; i < LANES; i += 32) {
        __m256i packed = _mm256_packus_epi16(word_distances(x + i, y + i), word_distances(x + i + 16, y + i + 16));
        _mm256_store_si256((__m256i *)(row + i),
                           _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
    }
}
#else
INLINE void distances(uint8_t *row, const uint32_t *x, const uint32_t *y) {
    EACH_LANE row[i] = __builtin_popcount(x[i] ^ y[i]);
}
#endif

/* One sample: the Hamming distance of x and y, or 0 in a lane that skips the instruction. */
INLINE void sample(Tracer *t, Model model, unsigned part, uint32_t earlier, const uint32_t *x, const uint32_t *y) {
    if (!(t->sampling >> model & 1)) return;
    uint64_t index = t->outcome.samples++ - t->recording.first;
    if (index >= t->recording.count) return;
    uint8_t *row = t->rows[t->buffered];
    /* Two shares of a public value are no secret together. */
    if (__builtin_expect(t->has_public, false) && t->call->public_byte_count)
        x = secret_difference(t, x, y), y = t->registers[NONE];
    distances(row, x, y);
    if (t->masked) EACH_LANE row[i] &= t->active[i];
    if (t->recording.origins) t->recording.origins[index] = (Origin){t->outcome.steps, t->pc, earlier, model, part};
    if (++t->buffered == CHUNK) flush_samples(t);
}

INLINE void assign(Tracer *t, uint32_t *to, const uint32_t *from) {
    if (t->masked) EACH_LANE to[i] ^= (to[i] ^ from[i]) & t->active[i];
    else __builtin_memcpy_inline(to, from, sizeof(Lanes));
}

INLINE void drive(Tracer *t, Model model, unsigned latch, const uint32_t *values) {
    if (!(t->recording.models >> model & 1)) return;
    sample(t, model, latch, t->latch_writers[latch], t->latches[latch], values);
    assign(t, t->latches[latch], values);
    t->latch_writers[latch] = t->pc;
}

/* An operand that is NONE drives no port. */
INLINE void read_on_port(Tracer *t, unsigned port, unsigned number) {
    if (number != NONE) drive(t, OPERAND, port, shown(t, t->registers[number], t->taints.of[number], 0));
}

/* An instruction that some lanes skip leaves the old contents in those. */
INLINE void set_taint(Tracer *t, unsigned number, uint8_t taint) {
    t->taints.of[number] =
        settled(taint | t->control_taint | (t->masked && t->it_state ? t->taints.of[number] | t->taints.of[FLAGS] : 0));
}

INLINE void write_register(Tracer *t, unsigned number, const uint32_t *values, uint8_t taint) {
    if (number == NONE) return;
    uint8_t old_taint = t->taints.of[number];
    set_taint(t, number, taint);
    if (number == PC) {
        EACH_LANE t->targets[i] = values[i] & ~1u;
        t->jumped = true;
        return;
    }
    const uint32_t *old = shown(t, t->registers[number], old_taint, 0),
                   *new = shown(t, values, t->taints.of[number], 1);
    sample(t, VALUE, number, 0, new, t->registers[NONE]);
    sample(t, REGISTER, number, t->register_writers[number], old, new);
    assign(t, t->registers[number], values);
    t->register_writers[number] = t->pc;
}

/* No samples are taken while lanes are on different ways, so work on a share there goes untested. */
INLINE void note_work(Tracer *t, uint8_t taint) {
    if (!t->traced) return;
    t->outcome.traced_taint |= taint;
    if (t->open_site && taint & FROM_SHARE && !t->open_site->share_at) t->open_site->share_at = t->pc;
}

#endif
