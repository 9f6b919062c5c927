/* Builds the graph of words, and knows which of their bits are the same in every execution. */
#include "prover.h"

static Value add_word(Prover *p, Word word) {
    word.pc = p->found.pc;
    return (Value){PUSH(p, p->found.words, word), 0};
}

Value new_leaf(Prover *p, WordOp op, uint32_t bits, uint32_t varying) {
    uint8_t taint = op == W_SHARE ? FROM_SHARE : op == W_MASK ? FROM_MASK : FROM_PUBLIC;
    uint32_t number = op == W_MASK ? p->mask_count++ : 0;
    return add_word(p, (Word){.a = number, .bits = bits, .varying = varying, .op = op, .taint = taint});
}

uint32_t number_of(Prover *p, Value value) {
    if (value.word) return value.word;
    uint32_t *recent = &p->recent_constants[mix(value.bits) % RECENT_CONSTANTS];
    /* A trial takes its words back, so the number may be another's by now. */
    bool is_there = *recent && *recent < p->found.words.count && word_at(p, *recent)->op == W_CONSTANT;
    if (!is_there || word_at(p, *recent)->bits != value.bits)
        *recent = add_word(p, (Word){.bits = value.bits, .op = W_CONSTANT}).word;
    return *recent;
}

/* The bits from the lowest varying one up to the highest that `largest` has. */
static uint32_t span(uint32_t varying, uint64_t largest) {
    uint32_t reach = largest >> 32 ? ONES : largest ? ONES >> __builtin_clz(largest) : 0;
    return (varying | -varying) & reach;
}

static uint32_t varying_bits(WordOp op, Word a, Word b) {
    uint32_t either = a.varying | b.varying, most_a = a.bits | a.varying, most_b = b.bits | b.varying;
    switch (op) {
    case W_AND: return either & most_a & most_b;
    case W_OR: return either & (~a.bits | a.varying) & (~b.bits | b.varying);
    case W_XOR: return either;
    case W_ADD: return span(either, (uint64_t)most_a + most_b);
    case W_SUB: return span(either, ONES);
    case W_MUL: return span(either, (uint64_t)most_a * most_b);
    case W_LSL ... W_ROR: return b.varying ? ONES : operate(op, a.varying, b.bits);
    default: return either ? ONES : 0;
    }
}

static bool changes_nothing(WordOp op, Word kept, Value other) {
    if (other.word) return false;
    if (op == W_AND) return !((kept.bits | kept.varying) & ~other.bits);
    return op != W_MUL_HIGH && op != W_MUL_HIGH_SIGNED && op != W_BELOW && other.bits == (op == W_MUL);
}

INLINE Word contents(const Prover *p, Value value) {
    return value.word ? *word_at(p, value.word) : (Word){.bits = value.bits};
}

/* A constant that a share went into keeps a word: its place among the shares says whose later results are. */
static bool hints_at_an_index(Value value, Word word) {
    return value.word && (word.taint & (FROM_SHARE | FROM_MASK) || is_constant(&word));
}

Value apply_to_words(Prover *p, WordOp op, Value a, Value b) {
    Word left = contents(p, a), right = contents(p, b);
    if (a.word == b.word && (op == W_XOR || op == W_SUB || op == W_BELOW)) return constant(0);
    if (a.word == b.word && (op == W_AND || op == W_OR)) return a;
    if (changes_nothing(op, left, b)) return a;
    if ((op <= W_ADD || op == W_MUL) && changes_nothing(op, right, a)) return b;

    uint32_t bits = operate(op, left.bits, right.bits), varying = varying_bits(op, left, right);
    uint8_t taint = varying ? left.taint | right.taint : 0;
    if (taint == FROM_PUBLIC) return new_leaf(p, W_PUBLIC, bits, varying);
    if (!varying && !hints_at_an_index(a, left) && !hints_at_an_index(b, right)) return constant(bits);
    uint32_t first = number_of(p, a), second = number_of(p, b);
    return add_word(p, (Word){.a = first, .b = second, .bits = bits, .varying = varying, .op = op, .taint = taint});
}
