/* Turns words into gates on single bits. Equal gates are made once. */
#include "search.h"

enum { MAX_GATES = 1 << 22, MAX_WORDS = 1 << 18, ZERO = 0, ONE = 1 };

static uint32_t *slot_for(Search *s, Gate gate) {
    for (uint64_t at = mix((uint64_t)gate.a << 33 ^ (uint64_t)gate.b << 1 ^ (gate.kind & 1));; at++) {
        uint32_t *slot = &s->gate_slots.at[at & (s->gate_slots.count - 1)];
        const Gate *old = &s->gates.at[*slot];
        if (!*slot || (old->a == gate.a && old->b == gate.b && old->kind == gate.kind)) return slot;
    }
}

static Literal make(Prover *p, GateKind kind, Literal a, Literal b) {
    Search *s = search_of(p);
    if (2 * s->gates.count >= s->gate_slots.count) {
        uint32_t slots = 1u << (34 - __builtin_clz(s->gates.count));
        ZEROS(p, s->gate_slots, slots);
        for (uint32_t number = 1; number < s->gates.count; number++)
            if (!is_variable(&s->gates.at[number])) *slot_for(s, s->gates.at[number]) = number;
    }
    Gate gate = {a < b ? a : b, a < b ? b : a, kind,
                 s->gates.at[a / 2].is_sensitive || s->gates.at[b / 2].is_sensitive};
    uint32_t *slot = slot_for(s, gate);
    if (!*slot) *slot = PUSH(p, s->gates, gate);
    return 2 * *slot;
}

static Literal xor_of(Prover *p, Literal a, Literal b) {
    const Literal sign = (a ^ b) & 1;
    a &= ~1u, b &= ~1u;
    if (a == b || !a || !b) return (a ^ b) | sign;
    /* Exchanges by XOR, as in a transposition, should leave no trace. */
    const Gate *later = &search_of(p)->gates.at[(a > b ? a : b) / 2];
    const Literal earlier = a < b ? a : b;
    if (later->kind == G_XOR && (later->a == earlier || later->b == earlier))
        return (later->a ^ later->b ^ earlier) | sign;
    return make(p, G_XOR, a, b) | sign;
}

static Literal and_of(Prover *p, Literal a, Literal b) {
    if (a == ZERO || b == ZERO || a == (b ^ 1)) return ZERO;
    return a == ONE || a == b ? b : b == ONE ? a : make(p, G_AND, a, b);
}

static Literal or_of(Prover *p, Literal a, Literal b) { return and_of(p, a ^ 1, b ^ 1) ^ 1; }

static Literal select_of(Prover *p, Literal where, Literal yes, Literal no) {
    Literal kept = and_of(p, where, yes);
    return xor_of(p, kept, and_of(p, where ^ 1, no));
}

/* sum += term, or -= it. Gives the last carry. */
static Literal add(Prover *p, Literal *sum, const Literal *term, unsigned width, bool subtracts) {
    Literal carry = subtracts;
    for (unsigned bit = 0; bit < width; bit++) {
        Literal other = term[bit] ^ subtracts, half = xor_of(p, sum[bit], other), both = and_of(p, sum[bit], other);
        sum[bit] = xor_of(p, half, carry), carry = xor_of(p, both, and_of(p, half, carry));
    }
    return carry;
}

static void multiply(Prover *p, WordOp op, const Literal *a, const Literal *b, Literal *out) {
    const unsigned width = op == W_MUL ? 32 : 64;
    const bool is_signed = op == W_MUL_HIGH_SIGNED;
    Literal sum[64] = {0}, term[64];
    for (unsigned row = 0; row < 32; row++) {
        if (b[row] == ZERO) continue;
        for (unsigned bit = 0; bit < width - row; bit++)
            term[bit] = and_of(p, b[row], bit < 32 ? a[bit] : is_signed ? a[31] : ZERO);
        add(p, sum + row, term, width - row, is_signed && row == 31);
    }
    memcpy(out, sum + width - 32, 32 * sizeof *out);
}

static void shift(Prover *p, WordOp op, const Literal *a, const Literal *by, Literal *out) {
    Literal before[32];
    memcpy(out, a, sizeof before);
    for (unsigned level = 0; level < 8; level++) {
        memcpy(before, out, sizeof before);
        for (unsigned bit = 0; bit < 32 && by[level] != ZERO; bit++) {
            unsigned from = op == W_LSL ? bit - (1 << level) : bit + (1 << level);
            Literal moved = op == W_ROR || from < 32 ? before[from % 32] : op == W_ASR ? before[31] : ZERO;
            out[bit] = select_of(p, by[level], moved, before[bit]);
        }
    }
}

static void operate_on_bits(Prover *p, WordOp op, const Literal *a, const Literal *b, Literal *out) {
    if (op >= W_LSL && op <= W_ROR) return shift(p, op, a, b, out);
    if (op >= W_MUL && op <= W_MUL_HIGH_SIGNED) return multiply(p, op, a, b, out);
    for (unsigned bit = 0; bit < 32; bit++)
        out[bit] = op > W_XOR ? a[bit] : (op == W_AND ? and_of : op == W_OR ? or_of : xor_of)(p, a[bit], b[bit]);
    Literal carry = op > W_XOR ? add(p, out, b, 32, op != W_ADD) : ZERO;
    for (unsigned bit = 0; bit < 32 && op == W_BELOW; bit++) out[bit] = carry ^ 1;
}

/* A word that is declared public is given to whoever probes. */
static bool is_given(const Prover *p, uint32_t number) { return search_of(p)->starts.at[number] == GIVEN; }

static void convert(Prover *p, uint32_t number) {
    Search *s = search_of(p);
    const Word word = *word_at(p, number);
    const bool is_variable = is_leaf(&word) || is_constant(&word) || is_given(p, number);
    Literal out[32];
    if (!is_variable)
        operate_on_bits(p, word.op, s->literals.at + s->starts.at[word.a], s->literals.at + s->starts.at[word.b], out);
    for (unsigned bit = 0; bit < 32; bit++) {
        GateKind kind = is_given(p, number)      ? G_FIXED
                        : word.op == W_SHARE     ? G_SHARE
                        : is_uniform_mask(&word) ? G_RANDOM
                                                 : G_FIXED;
        if (!(word.varying >> bit & 1)) out[bit] = word.bits >> bit & 1;
        else if (is_variable) out[bit] = 2 * PUSH(p, s->gates, (Gate){word.a, bit, kind, kind != G_FIXED});
    }
    s->starts.at[number] = s->literals.count;
    for (unsigned bit = 0; bit < 32; bit++) PUSH(p, s->literals, out[bit]);
}

const Literal *bits_of_word(Prover *p, uint32_t top) {
    Search *s = search_of(p);
    for (s->stack.count = 0, PUSH(p, s->stack, top); s->stack.count;) {
        const uint32_t number = s->stack.at[s->stack.count - 1];
        const Word *word = word_at(p, number);
        const bool has_operands = !is_leaf(word) && !is_constant(word) && !is_given(p, number);
        if (s->starts.at[number] > GIVEN) s->stack.count--;
        else if (s->gates.count > MAX_GATES || s->literals.count > 32 * MAX_WORDS) return NULL;
        else if (has_operands && s->starts.at[word->a] <= GIVEN) PUSH(p, s->stack, word->a);
        else if (has_operands && s->starts.at[word->b] <= GIVEN) PUSH(p, s->stack, word->b);
        else convert(p, number);
    }
    return s->literals.at + s->starts.at[top];
}
