/* A crossing is a gadget on two shares with one mask. It is PINI if what leaves it on one side, and each single probe,
 * has a distribution that the other side does not change. Its words are bitwise, so truth tables decide that. */
#include "composition.h"

enum { MAX_STEPS = 64, MAX_INPUTS = 12, MAX_WALK = 32 };

/* The words that are seen, as a circuit over the mask and the kernel's inputs. */
typedef struct {
    uint32_t mask, kernel, count, seen_count, input_count;
    struct {
        uint32_t word;
        /* `a` and `b` are steps. An input has its number in `a`. */
        uint8_t a, b;
        bool is_input, is_foreign;
    } steps[MAX_STEPS];
    uint8_t seen[MAX_STEPS];
    bool is_too_large;
} Circuit;

static unsigned add_step(const Prover *p, Circuit *c, uint32_t number, bool is_seen, unsigned side) {
    for (unsigned k = 0; k < c->count; k++)
        if (c->steps[k].word == number) return k;
    const Word *word = word_at(p, number);
    /* An input and its complement are one input. */
    bool is_negation = word->op == W_XOR && is_constant(word_at(p, word->b)) && !tag_at(p, word->a)->kernel &&
                       index_of(p, word->a) == index_of(p, number);
    bool is_input =
        is_leaf(word) || is_constant(word) || !(is_seen || is_negation || tag_at(p, number)->kernel == c->kernel);
    unsigned a = is_input ? c->input_count : add_step(p, c, word->a, false, side);
    unsigned b = is_input ? 0 : add_step(p, c, word->b, false, side);
    c->input_count += is_input && number != c->mask && !is_constant(word);
    if (c->count == MAX_STEPS || c->input_count > MAX_INPUTS) return c->is_too_large = true, 0;
    c->steps[c->count].word = number, c->steps[c->count].a = a, c->steps[c->count].b = b;
    c->steps[c->count].is_input = is_input;
    c->steps[c->count].is_foreign = index_of(p, number) != FREE && index_of(p, number) != side;
    return c->count++;
}

/* Bit k is the value under assignment 64 * `block` + k, in one lane. */
static void evaluate(const Prover *p, const Circuit *c, unsigned lane, unsigned block, bool mask, bool without_foreign,
                     uint64_t *values) {
    for (unsigned k = 0; k < c->count; k++) {
        const Word *word = word_at(p, c->steps[k].word);
        unsigned a = c->steps[k].a, b = c->steps[k].b;
        if (!c->steps[k].is_input)
            values[k] = word->op == W_AND  ? values[a] & values[b]
                        : word->op == W_OR ? values[a] | values[b]
                                           : values[a] ^ values[b];
        else if (!(word->varying >> lane & 1)) values[k] = -(uint64_t)(word->bits >> lane & 1);
        else if (c->steps[k].word == c->mask) values[k] = -(uint64_t)mask;
        else values[k] = without_foreign && c->steps[k].is_foreign ? 0 : truth_table(a, block);
    }
}

/* Over one mask, a distribution is a pair of outcomes in either order. */
static bool hides_in_lane(const Prover *p, const Circuit *c, unsigned lane) {
    for (unsigned block = 0; 64 * block < 1u << c->input_count; block++) {
        uint64_t real[2][MAX_STEPS], simulated[2][MAX_STEPS], straight = 0, swapped = 0;
        for (unsigned mask = 0; mask < 2; mask++)
            evaluate(p, c, lane, block, mask, false, real[mask]),
                evaluate(p, c, lane, block, mask, true, simulated[mask]);
        for (const uint8_t *k = c->seen; k < c->seen + c->seen_count; k++) {
            straight |= (real[0][*k] ^ simulated[0][*k]) | (real[1][*k] ^ simulated[1][*k]);
            swapped |= (real[0][*k] ^ simulated[1][*k]) | (real[1][*k] ^ simulated[0][*k]);
        }
        if (straight & swapped) return false;
    }
    return true;
}

/* Whether the words in `seen` together need no input but those of one side. */
static bool needs_only(const Prover *p, uint32_t kernel, unsigned side) {
    Circuit c;
    c.mask = kernel_at(p, kernel)->word, c.kernel = kernel;
    c.count = c.seen_count = c.input_count = c.is_too_large = 0;
    EACH (number, composition_of(p)->seen) {
        if (c.seen_count == MAX_STEPS) return false;
        c.seen[c.seen_count++] = add_step(p, &c, *number, true, side);
    }
    if (c.is_too_large) return false;
    /* Lanes differ only in which bits of the inputs are constant. */
    for (uint32_t left = ONES, alike; left; left &= ~alike) {
        unsigned lane = __builtin_ctz(left);
        alike = left;
        for (unsigned k = 0; k < c.count; k++) {
            const Word *word = word_at(p, c.steps[k].word);
            if (!c.steps[k].is_input) continue;
            alike &= word->varying >> lane & 1 ? word->varying
                                               : ~word->varying & (word->bits ^ ((word->bits >> lane & 1) - 1));
        }
        if (!hides_in_lane(p, &c, lane)) return false;
    }
    return true;
}

static void see_side(Prover *p, uint32_t kernel, unsigned side) {
    Composition *c = composition_of(p);
    for (uint32_t at = kernel_at(p, kernel)->links; at; at = c->links.at[at].next)
        for (unsigned k = 0; k < 2; k++)
            if (c->links.at[at].index == side && c->links.at[at].words[k]) PUSH(p, c->seen, c->links.at[at].words[k]);
}

void check_crossing(Prover *p, uint32_t kernel) {
    Composition *c = composition_of(p);
    for (unsigned k = 0; k < 2; k++) {
        unsigned side = kernel_at(p, kernel)->sides[k];
        c->seen.count = 0, see_side(p, kernel, side);
        if (!needs_only(p, kernel, side)) blame(p, c->seen.at[0], EXPOSING_KERNEL);
    }
}

static bool leaves(const Prover *p, uint32_t kernel, uint32_t number) {
    const Composition *c = composition_of(p);
    for (uint32_t at = kernel_at(p, kernel)->links; at; at = c->links.at[at].next)
        if (c->links.at[at].words[0] == number) return true;
    return false;
}

/* Sees the kernel's outputs that a word was computed from. False if they cannot be told from the others. */
static bool see_sources(Prover *p, uint32_t kernel, uint32_t number, unsigned *walked) {
    const Word *word = word_at(p, number);
    if (tag_at(p, number)->newest < kernel) return true;
    if (tag_at(p, number)->newest > kernel || ++*walked > MAX_WALK) return false;
    if (leaves(p, kernel, number)) return PUSH(p, composition_of(p)->seen, number), true;
    return !tag_at(p, number)->kernel && see_sources(p, kernel, word->a, walked) &&
           see_sources(p, kernel, word->b, walked);
}

Fault probe_crossing(Prover *p, uint32_t inside, uint32_t other, unsigned index) {
    Numbers *seen = &composition_of(p)->seen;
    const uint32_t kernel = tag_at(p, inside)->kernel;
    const uint8_t *sides = kernel_at(p, kernel)->sides;
    unsigned walked = 0;
    seen->count = 0, PUSH(p, *seen, inside);
    if (tag_at(p, other)->kernel == kernel) PUSH(p, *seen, other), index = FREE;
    if (index == FREE)
        return needs_only(p, kernel, sides[0]) || needs_only(p, kernel, sides[1]) ? SOUND : EXPOSING_PROBE;
    if (index != sides[0] && index != sides[1]) return EXPOSING_PROBE;
    if (!see_sources(p, kernel, other, &walked)) see_side(p, kernel, index);
    return needs_only(p, kernel, index) ? SOUND : EXPOSING_PROBE;
}
