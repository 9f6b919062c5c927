/* An unmasking is a refresh and a sum, so each of its words is a linear form in its inputs and masks. Given its result,
 * n probes must need the inputs of no more than n share indices. Gaussian elimination decides that for every set. */
#include "composition.h"

/* A public word may be ANDed with every share. Each choice for the bits of those gates is a case. */
enum { MAX_GATES = 2, CASES = 1 << MAX_GATES, MAX_INPUTS = 32, MAX_MASKS = 32 };

/* Inputs are the low bits, and masks the high ones. */
typedef uint64_t Form;

typedef struct LinearProbe {
    Form forms[2][CASES];
    /* The index that it needs whatever it sees here, as a bit. */
    uint32_t needs, needs_result;
} LinearProbe;

typedef struct {
    Form rows[MAX_INPUTS + MAX_MASKS];
    unsigned count;
} Basis;

typedef struct {
    uint32_t kernel, inputs[MAX_INPUTS], masks[MAX_MASKS], gates[MAX_GATES];
    unsigned input_count, mask_count, gate_count;
    bool is_too_large;
    uint8_t index_of_input[MAX_INPUTS];
    /* The index of the result as a bit, or 0 for a public one. */
    uint64_t own;
    Form result[CASES];
    Basis known[CASES];
} System;

static bool is_own_mask(const Prover *p, uint32_t number) {
    const Word *word = word_at(p, number);
    return is_uniform_mask(word) && word->varying == ONES && index_of(p, number) == FREE &&
           !tag_at(p, number)->kernel && !(tag_at(p, number)->marks & SERVES_OTHERS);
}

static bool is_gate(const Prover *p, uint32_t number) { return !(word_at(p, number)->taint & ~FROM_PUBLIC); }

/* Lists the partial sums, the steps of the refresh and, once for each use, its masks. */
static void list_members(Prover *p, uint32_t result) {
    Numbers *members = &composition_of(p)->members;
    members->count = 0, PUSH(p, *members, result);
    for (uint32_t at = 0; at < members->count; at++) {
        const uint32_t number = members->at[at];
        const Word word = *word_at(p, number);
        const bool is_sum = number == result || index_of(p, number) == OPEN;
        for (unsigned k = 0; k < 2 && !is_leaf(&word); k++) {
            const uint32_t operand = k ? word.b : word.a;
            const Word *step = word_at(p, operand);
            bool remasks = step->op == W_XOR && (is_own_mask(p, step->a) || is_own_mask(p, step->b));
            bool is_gated = is_sum && step->op == W_AND && (is_gate(p, step->a) || is_gate(p, step->b));
            bool is_private = tag_at(p, operand)->users == 1 && !tag_at(p, operand)->kernel && !is_constant(step) &&
                              !tag_at(p, operand)->note;
            if (index_of(p, operand) == OPEN || is_own_mask(p, operand) || (is_private && (remasks || is_gated)))
                PUSH(p, *members, operand);
            if (is_sum) tag_at(p, operand)->marks |= IS_SUMMED;
        }
    }
}

/* A mask that anything else uses is not the unmasking's to rely on. */
static bool owns_its_masks(Prover *p) {
    const Numbers *members = &composition_of(p)->members;
    bool owns = true;
    EACH (mask, *members) {
        uint32_t uses = 0;
        if (word_at(p, *mask)->op != W_MASK) continue;
        EACH (other, *members) uses += *other == *mask;
        if (uses != tag_at(p, *mask)->users) tag_at(p, *mask)->marks |= SERVES_OTHERS, owns = false;
    }
    return owns;
}

void gather_unmasking(Prover *p, uint32_t result, unsigned index) {
    Composition *c = composition_of(p);
    do list_members(p, result);
    while (!owns_its_masks(p));
    uint32_t kernel = PUSH(p, c->kernels, (Kernel){.word = result, .is_unmasking = true, .sides = {index}});
    EACH (member, c->members) tag_at(p, *member)->kernel = kernel;
    tag_at(p, result)->marks |= IS_REVEALED;
}

static unsigned place_among(System *s, uint32_t *list, unsigned *count, unsigned most, uint32_t number) {
    unsigned at = 0;
    while (at < *count && list[at] != number) at++;
    if (at == most) return s->is_too_large = true, 0;
    if (at == *count) list[(*count)++] = number;
    return at;
}

static Form form_of(const Prover *p, System *s, uint32_t number, unsigned gates) {
    const Word *word = word_at(p, number);
    if (tag_at(p, number)->kernel != s->kernel) {
        if (index_of(p, number) == FREE) return 0;
        unsigned input = place_among(s, s->inputs, &s->input_count, MAX_INPUTS, number);
        return s->index_of_input[input] = index_of(p, number), 1ull << input;
    }
    if (word->op == W_MASK) return 1ull << (MAX_INPUTS + place_among(s, s->masks, &s->mask_count, MAX_MASKS, number));
    if (word->op == W_XOR) {
        Form first = form_of(p, s, word->a, gates);
        return first ^ form_of(p, s, word->b, gates);
    }
    uint32_t gate = is_gate(p, word->b) ? word->b : word->a;
    Form form = form_of(p, s, word->a ^ word->b ^ gate, gates);
    return gates >> place_among(s, s->gates, &s->gate_count, MAX_GATES, gate) & 1 ? form : 0;
}

/* Each row lacks the highest bits of those before it. So the rows without masks span all that is learnt of inputs. */
static void learn(Basis *basis, Form form) {
    for (unsigned k = 0; k < basis->count; k++)
        if (form >> (63 - __builtin_clzll(basis->rows[k])) & 1) form ^= basis->rows[k];
    if (form) basis->rows[basis->count++] = form;
}

static uint64_t indices_in(const System *s, Form form) {
    uint64_t indices = 0;
    for (; form; form &= form - 1) indices |= 1ull << s->index_of_input[__builtin_ctzll(form)];
    return indices;
}

/* Whether at most `most` indices, `chosen` among them, give all that is learnt, with or without the result. */
static bool can_simulate(const System *s, uint64_t chosen, unsigned most) {
    if (__builtin_popcountll(chosen) > most) return false;
    for (unsigned gates = 0; gates < 1u << s->gate_count; gates++) {
        for (const Form *row = s->known[gates].rows; row < s->known[gates].rows + s->known[gates].count; row++) {
            if (*row >> MAX_INPUTS) continue;
            uint64_t alone = indices_in(s, *row), beside = indices_in(s, *row ^ s->result[gates]);
            if (alone & ~chosen && beside & ~chosen)
                return can_simulate(s, chosen | alone, most) || can_simulate(s, chosen | beside, most);
        }
    }
    return true;
}

/* Of the sets that go on from `size` probes. Without a probe that needs a last share, each probe sees one index
 * and the masks can be given away. So those probes are listed first, and every set starts with one. */
static bool is_safe_from(Prover *p, System *s, uint32_t next, uint64_t chosen, unsigned size) {
    const Composition *c = composition_of(p);
    const unsigned cases = 1 << s->gate_count;
    spend(p, 20 * cases);
    if ((size || !s->own) && !can_simulate(s, chosen, size)) return false;
    for (; size < c->order && next < c->linear_probes.count; next++) {
        const LinearProbe *probe = &c->linear_probes.at[next];
        if (!size && s->own && !probe->needs_result) break;
        unsigned counts[CASES];
        for (unsigned gates = 0; gates < cases; gates++) {
            counts[gates] = s->known[gates].count;
            learn(&s->known[gates], probe->forms[0][gates]), learn(&s->known[gates], probe->forms[1][gates]);
        }
        bool is_safe = is_safe_from(p, s, next + 1, chosen | probe->needs, size + 1);
        for (unsigned gates = 0; gates < cases; gates++) s->known[gates].count = counts[gates];
        if (!is_safe) return false;
    }
    return true;
}

static bool covers(const LinearProbe *wide, const LinearProbe *narrow) {
    static const Form nothing[CASES];
    for (unsigned k = 0; k < 2; k++) {
        const Form *form = narrow->forms[k];
        if (memcmp(form, nothing, sizeof nothing) && memcmp(form, wide->forms[0], sizeof nothing) &&
            memcmp(form, wide->forms[1], sizeof nothing))
            return false;
    }
    return !(narrow->needs & ~wide->needs) && narrow->needs_result <= wide->needs_result;
}

static void add_linear_probe(Prover *p, LinearProbe new) {
    __typeof__(composition_of(p)->linear_probes) *probes = &composition_of(p)->linear_probes;
    uint32_t kept = 0;
    EACH (old, *probes)
        if (covers(old, &new)) return;
    EACH (old, *probes)
        if (!covers(&new, old)) probes->at[kept++] = *old;
    probes->count = kept, PUSH(p, *probes, new);
}

static bool is_given(const Prover *p, uint32_t number, uint8_t marks) {
    return tag_at(p, number)->marks & marks || (marks & IS_SUMMED && index_of(p, number) == OPEN);
}

static void reveal_under(const Prover *p, System *s, uint32_t number, uint8_t marks) {
    const Word *word = word_at(p, number);
    if (tag_at(p, number)->kernel != s->kernel) return;
    for (unsigned gates = 0; gates < CASES && is_given(p, number, marks); gates++)
        learn(&s->known[gates], form_of(p, s, number, gates));
    if (!is_leaf(word)) reveal_under(p, s, word->a, marks), reveal_under(p, s, word->b, marks);
}

static void add_to_shape(Prover *p, const void *data, size_t bytes) {
    for (uint32_t word, at = 0; at < bytes; at += 4)
        memcpy(&word, (const char *)data + at, 4), PUSH(p, composition_of(p)->shape, word);
}

static void list_probes(Prover *p, System *s, uint8_t marks, bool needs_result) {
    const Composition *c = composition_of(p);
    for (uint32_t at = kernel_at(p, s->kernel)->links; at; at = c->links.at[at].next) {
        const Link link = c->links.at[at];
        LinearProbe probe = {.needs = needs_result ? s->own : link.index < FREE ? 1u << link.index : 0, needs_result};
        bool sees_more = false;
        if ((link.index == THE_RESULT) != needs_result) continue;
        for (unsigned k = 0; k < 2; k++) {
            if (!link.words[k] || is_given(p, link.words[k], marks)) continue;
            for (unsigned gates = 0; gates < CASES; gates++)
                probe.forms[k][gates] = form_of(p, s, link.words[k], gates);
            sees_more = true;
        }
        if (sees_more) add_linear_probe(p, probe);
    }
}

/* With the words that have one of these marks given away. */
static bool is_safe(Prover *p, uint32_t number, uint8_t marks) {
    Composition *c = composition_of(p);
    const Kernel kernel = *kernel_at(p, number);
    System s = {.kernel = number, .own = kernel.sides[0] == FREE ? 0 : 1ull << kernel.sides[0]};
    for (unsigned gates = 0; gates < CASES; gates++)
        if ((s.result[gates] = form_of(p, &s, kernel.word, gates)) >> MAX_INPUTS) return false;
    if (s.is_too_large) return false;
    reveal_under(p, &s, kernel.word, marks);
    c->linear_probes.count = 0;
    /* The result may also be needed by a probe that sees nothing here. */
    if (s.own) add_linear_probe(p, (LinearProbe){.needs = s.own, true});
    list_probes(p, &s, marks, true), list_probes(p, &s, marks, false);

    c->shape.count = 0;
    add_to_shape(p, &s.own, sizeof s.own), add_to_shape(p, s.index_of_input, sizeof s.index_of_input);
    add_to_shape(p, s.result, sizeof s.result), add_to_shape(p, s.known, sizeof s.known);
    add_to_shape(p, &s.gate_count, sizeof s.gate_count);
    add_to_shape(p, c->linear_probes.at, c->linear_probes.count * sizeof(LinearProbe));
    uint32_t shape = shape_number(p, &c->unmaskings, c->shape.at, c->shape.count);
    if (shape == c->is_safe.count) {
        bool verdict = is_safe_from(p, &s, 0, 0, 0);
        PUSH(p, c->is_safe, verdict);
    }
    return c->is_safe.at[shape];
}

void check_unmasking(Prover *p, uint32_t kernel) {
    /* After a good refresh all that is summed can be given away, which leaves far fewer sets to try. */
    if (!is_safe(p, kernel, IS_REVEALED | IS_SUMMED) && !is_safe(p, kernel, IS_REVEALED))
        blame(p, kernel_at(p, kernel)->word, WEAK_UNMASKING);
}
