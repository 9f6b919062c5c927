/* Charges every probe to one share index, or to one kernel. */
#include "composition.h"

#define ANY_INDEX UINT64_MAX

static bool is_in_unmasking(const Prover *p, uint32_t word) {
    return tag_at(p, word)->kernel && kernel_at(p, tag_at(p, word)->kernel)->is_unmasking;
}

/* The indices, as bits, any one of which gives the simulator this word. */
static uint64_t own_indices(const Prover *p, uint32_t word) {
    unsigned index = index_of(p, word);
    return index == FREE ? ANY_INDEX : index < FREE ? 1ull << index : 0;
}

/* Likewise, where a word of an unmasking is given away with its result. */
static uint64_t indices_once_revealed(Prover *p, uint32_t word) {
    if (!is_in_unmasking(p, word)) return own_indices(p, word);
    unsigned last = kernel_at(p, tag_at(p, word)->kernel)->sides[0];
    tag_at(p, word)->marks |= IS_REVEALED;
    return last == FREE ? ANY_INDEX : own_indices(p, word) | 1ull << last;
}

/* FREE where any will do. A word's own index is the best guess. */
static unsigned one_of(const Prover *p, uint64_t indices, uint32_t word) {
    if (indices == ANY_INDEX) return FREE;
    return index_of(p, word) < FREE && indices >> index_of(p, word) & 1 ? index_of(p, word) : __builtin_ctzll(indices);
}

static Fault probe_unmasking(Prover *p, uint32_t inside, uint32_t other) {
    const uint32_t kernel = tag_at(p, inside)->kernel, second = tag_at(p, other)->kernel == kernel ? other : 0;
    const unsigned last = kernel_at(p, kernel)->sides[0];
    uint64_t outside = second ? ANY_INDEX : indices_once_revealed(p, other), indices = outside;
    if (last != FREE) indices &= own_indices(p, inside) & own_indices(p, second);
    /* What is of several indices can be had from the result. */
    if (!indices && !(outside >> last & 1)) return TWO_INDICES;
    unsigned index = indices ? one_of(p, indices, other) : THE_RESULT;
    bool is_later = second ? second == kernel_at(p, kernel)->word : tag_at(p, other)->newest >= kernel;
    if (last != FREE && index == last && is_later) index = THE_RESULT;
    /* Once the result is needed, the elimination chooses an index for a probe that sees nothing outside. */
    add_link(p, kernel, inside, second, index != THE_RESULT && outside == ANY_INDEX ? FREE : index);
    return SOUND;
}

/* The result of an unmasking is a word like any other, unless the probe sees more of the same kernel. */
static uint32_t kernel_within(const Prover *p, uint32_t word) {
    uint32_t kernel = tag_at(p, word)->kernel;
    return kernel && kernel_at(p, kernel)->word == word && kernel_at(p, kernel)->is_unmasking ? 0 : kernel;
}

static Fault place_probe(Prover *p, uint32_t x, uint32_t y) {
    if (tag_at(p, y)->fault) return tag_at(p, y)->fault;
    if (tag_at(p, x)->fault || index_of(p, x) == MIXED || index_of(p, y) == MIXED) return DOWNSTREAM;
    uint32_t inside =
        is_in_crossing(p, x) || (!is_in_crossing(p, y) && kernel_within(p, x) > kernel_within(p, y)) ? x : y;
    uint32_t other = x ^ y ^ inside;
    if (!kernel_within(p, inside)) return own_indices(p, x) & own_indices(p, y) ? SOUND : TWO_INDICES;
    if (is_in_unmasking(p, inside)) return probe_unmasking(p, inside, other);
    if (is_in_crossing(p, other) && tag_at(p, other)->kernel != tag_at(p, inside)->kernel) return TWO_KERNELS;
    return probe_crossing(p, inside, other, one_of(p, indices_once_revealed(p, other), other));
}

static void record(Prover *p, uint32_t number, Fault fault) {
    const Probe *probe = &p->found.probes.at[number];
    Origin *origin = &p->found.origins.at[probe->origin];
    if (!origin->fault || fault < origin->fault) origin->fault = fault, origin->first = number;
    if (origin->fault == fault) origin->last = number;
    if (!p->found.fault) p->found.fault = fault, p->found.faulty_word = probe->new ? probe->new : probe->old;
}

static void check_output(Prover *p, const Share *output) {
    uint32_t word = output->word;
    unsigned index = index_of(p, word);
    if (index == MIXED) return;
    /* A mask of a crossing may itself be the share, as where the other one is the only one with an input. */
    if (is_in_crossing(p, word)) {
        const uint8_t *sides = kernel_at(p, tag_at(p, word)->kernel)->sides;
        if (output->index != sides[0] && output->index != sides[1]) return blame(p, word, MISPLACED_OUTPUT);
        add_link(p, tag_at(p, word)->kernel, word, 0, output->index);
    } else if (!(indices_once_revealed(p, word) >> output->index & 1)) blame(p, word, MISPLACED_OUTPUT);
}

Ending prove_compose(Prover *p, uint32_t order, bool with_outputs, uint64_t max_work) {
    ENTER(p);
    ZEROS(p, p->composition, 1);
    Composition *c = composition_of(p);
    c->order = order, p->max_work = max_work;
    label_words(p, with_outputs);
    p->found.kernels = c->kernels.count - 1;
    if (with_outputs)
        EACH (output, p->found.outputs) check_output(p, output);
    for (uint32_t kernel = 1; kernel < c->kernels.count; kernel++)
        if (!kernel_at(p, kernel)->is_unmasking) check_crossing(p, kernel);
    for (uint32_t number = 0; number < p->found.probes.count; number++) {
        Fault fault = place_probe(p, p->found.probes.at[number].old, p->found.probes.at[number].new);
        if (fault) record(p, number, fault);
    }
    for (uint32_t kernel = 1; kernel < c->kernels.count; kernel++)
        if (kernel_at(p, kernel)->is_unmasking) check_unmasking(p, kernel);
    return DONE;
}
