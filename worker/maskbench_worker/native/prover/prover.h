/* A prover's state, and the graph of words that all of its parts work on. */
#ifndef PROVER_H
#define PROVER_H

#include <setjmp.h>

#include "storage.h"

#define INLINE static inline __attribute__((always_inline))
#define ONES UINT32_MAX

typedef struct Block Block;
typedef struct Machine Machine;
typedef struct Composition Composition;
typedef struct Search Search;

/* A rejection loop lets the masks from `first` on pass only where the word `test` is `wanted`. */
typedef struct {
    uint32_t first, test, wanted;
} Guard;

enum { RECENT_CONSTANTS = 1024 };

struct Prover {
    Findings found;
    jmp_buf escape;
    Ending ending;
    Block *blocks;
    uint64_t bytes, max_bytes, max_work;
    uint32_t share_count, mask_count;
    uint32_t recent_constants[RECENT_CONSTANTS];
    LIST(Guard) guards;
    /* One of each, once it is needed. */
    LIST(Machine) machine;
    LIST(Composition) composition;
    LIST(Search) search;
    /* Sampling's. */
    Numbers last_users, rows, free_rows, lanes, scratch;
};

/* Starts every entry point, to which `end` returns. */
#define ENTER(p) \
    if (setjmp((p)->escape)) return (p)->ending

_Noreturn void end(Prover *p, Ending ending, uint32_t detail);

/* Work is counted and not timed, so that a verdict is the same on every machine. */
INLINE void spend(Prover *p, uint64_t work) {
    if ((p->found.work += work) > p->max_work) end(p, OUT_OF_WORK, 0);
}

/* A word of the graph, or with `word` 0 the constant `bits`. */
typedef struct {
    uint32_t word, bits;
} Value;

INLINE Word *word_at(const Prover *p, uint32_t number) { return &p->found.words.at[number]; }
INLINE bool is_leaf(const Word *word) { return word->op < W_AND; }
INLINE bool is_bitwise(const Word *word) { return word->op >= W_AND && word->op <= W_XOR; }
INLINE bool is_constant(const Word *word) { return !word->varying; }
INLINE bool is_uniform_mask(const Word *word) { return word->op == W_MASK && !word->b; }

INLINE Value constant(uint32_t bits) { return (Value){0, bits}; }
INLINE uint32_t bits_of(const Prover *p, Value value) { return value.word ? word_at(p, value.word)->bits : value.bits; }
INLINE uint8_t taint_of(const Prover *p, Value value) { return word_at(p, value.word)->taint; }

INLINE uint32_t operate(WordOp op, uint32_t a, uint32_t b) {
    switch (op) {
    case W_AND: return a & b;
    case W_OR: return a | b;
    case W_XOR: return a ^ b;
    case W_ADD: return a + b;
    case W_SUB: return a - b;
    case W_MUL: return a * b;
    case W_MUL_HIGH: return (uint64_t)a * b >> 32;
    case W_MUL_HIGH_SIGNED: return (int64_t)(int32_t)a * (int32_t)b >> 32;
    case W_LSL: return b < 32 ? a << b : 0;
    case W_LSR: return b < 32 ? a >> b : 0;
    case W_ASR: return (int32_t)a >> (b < 32 ? b : 31);
    case W_ROR: return rotate_right(a, b);
    default: return -(uint32_t)(a < b);
    }
}

/* Bit k is the value of a variable under assignment 64 * `block` + k. */
INLINE uint64_t truth_table(unsigned variable, uint64_t block) {
    return variable < 6 ? ~(UINT64_MAX / ((1ull << (1 << variable)) + 1)) : -(block >> (variable - 6) & 1);
}

Value new_leaf(Prover *p, WordOp op, uint32_t bits, uint32_t varying);
Value apply_to_words(Prover *p, WordOp op, Value a, Value b);
/* The number of a value's word. A constant gets one. */
uint32_t number_of(Prover *p, Value value);

INLINE Value apply(Prover *p, WordOp op, Value a, Value b) {
    return a.word | b.word ? apply_to_words(p, op, a, b) : constant(operate(op, a.bits, b.bits));
}

#endif
