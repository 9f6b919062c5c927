/* Evaluates part of the graph for LANES executions at once. Public words keep their values. */
#include "prover.h"

#define EACH_LANE for (unsigned i = 0; i < LANES; i++)
enum { FOR_EVER = UINT32_MAX };

INLINE uint32_t mask_for(uint64_t seed, uint32_t word, unsigned lane, uint32_t round) {
    return mix(mix(seed + round * MIX_STEP) + ((uint64_t)word * LANES + lane) * MIX_STEP) >> 32;
}

INLINE uint32_t within(const Word *word, uint32_t bits) {
    return (bits & word->varying) | (word->bits & ~word->varying);
}

/* The first round whose masks the guard lets pass. */
static uint32_t accepted_round(Prover *p, const Guard *guard, uint64_t seed, unsigned lane) {
    ZEROS(p, p->scratch, guard->test - guard->first + 1);
    uint32_t *values = p->scratch.at;
#define VALUE_OF(number) ((number) < guard->first ? word_at(p, number)->bits : values[(number) - guard->first])
    for (uint32_t round = 0;; round++) {
        for (uint32_t number = guard->first; number <= guard->test; number++) {
            const Word *word = word_at(p, number);
            values[number - guard->first] = word->op == W_MASK ? mask_for(seed, number, lane, round)
                                            : is_leaf(word) ? word->bits
                                                            : operate(word->op, VALUE_OF(word->a), VALUE_OF(word->b));
        }
        if (VALUE_OF(guard->test) == guard->wanted) return round;
    }
}

static void evaluate(Prover *p, uint32_t number, const uint32_t *shares, uint64_t seed, uint32_t frozen,
                     uint32_t *out) {
    const Word *word = word_at(p, number);
    bool is_frozen = frozen && word->op == W_MASK && (uint64_t)frozen >> p->found.indices.at[number] & 1;
    if (is_constant(word) || word->op == W_PUBLIC || is_frozen) EACH_LANE out[i] = word->bits;
    else if (word->op == W_SHARE) EACH_LANE out[i] = shares[word->a * LANES + i];
    else if (is_uniform_mask(word)) EACH_LANE out[i] = within(word, mask_for(seed, number, i, 0));
    else if (word->op == W_MASK)
        EACH_LANE out[i] = mask_for(seed, number, i, accepted_round(p, &p->guards.at[word->b - 1], seed, i));
    else {
        const uint32_t *a = p->lanes.at + LANES * p->rows.at[word->a], *b = p->lanes.at + LANES * p->rows.at[word->b];
#define CASE(op) \
    case op: _Pragma("clang loop vectorize(assume_safety)") EACH_LANE out[i] = operate(op, a[i], b[i]); break;
        switch (word->op) {
            CASE(W_AND)
            CASE(W_OR)
            CASE(W_XOR)
            CASE(W_ADD)
            CASE(W_SUB)
            CASE(W_MUL)
            CASE(W_MUL_HIGH) CASE(W_MUL_HIGH_SIGNED) CASE(W_LSL) CASE(W_LSR) CASE(W_ASR) CASE(W_ROR) CASE(W_BELOW)
        }
    }
}

INLINE bool has_operands(const Word *word) { return !is_leaf(word) && !is_constant(word); }

/* A word has a row of `lanes` only until its last user, so memory follows the firmware's own. */
Ending prove_sample(Prover *p, const uint32_t *wanted, uint32_t count, const uint32_t *shares, uint64_t seed,
                    uint32_t frozen, uint32_t *values) {
    ENTER(p);
    uint32_t highest = 0;
    for (uint32_t k = 0; k < count; k++) highest = wanted[k] > highest ? wanted[k] : highest;
    ZEROS(p, p->last_users, highest + 1);
    ZEROS(p, p->rows, highest + 1);
    uint32_t *last_user = p->last_users.at;
    for (uint32_t k = 0; k < count; k++) last_user[wanted[k]] = FOR_EVER;
    for (uint32_t number = highest; number; number--) {
        const Word *word = word_at(p, number);
        if (!last_user[number] || !has_operands(word)) continue;
        if (!last_user[word->a]) last_user[word->a] = number;
        if (!last_user[word->b]) last_user[word->b] = number;
    }
    p->free_rows.count = p->lanes.count = 0;
    for (uint32_t number = 0; number <= highest; number++) {
        const Word *word = word_at(p, number);
        if (!last_user[number]) continue;
        if (!p->free_rows.count) {
            PUSH(p, p->free_rows, p->lanes.count / LANES);
            RESERVE(p, p->lanes, p->lanes.count + LANES), p->lanes.count += LANES;
        }
        p->rows.at[number] = p->free_rows.at[--p->free_rows.count];
        evaluate(p, number, shares, seed, frozen, p->lanes.at + LANES * p->rows.at[number]);
        p->found.sampled++;
        if (!has_operands(word)) continue;
        if (last_user[word->a] == number) PUSH(p, p->free_rows, p->rows.at[word->a]);
        if (last_user[word->b] == number && word->b != word->a) PUSH(p, p->free_rows, p->rows.at[word->b]);
    }
    for (uint32_t k = 0; k < count; k++)
        memcpy(values + LANES * k, p->lanes.at + LANES * p->rows.at[wanted[k]], 4 * LANES);
    return DONE;
}
