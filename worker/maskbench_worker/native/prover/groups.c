/* Splits the probes into groups that can be searched apart, and keeps one of each shape.
 *
 * A strand is a set of gates that shares no mask and no share with any other, such as one lane of a bitwise gadget.
 * A group joins the strands whose needs add up under the notion: those of one input, or for PINI of one probe. */
#include <stdlib.h>

#include "search.h"

enum { MAX_PROBES = 1 << 16 };
/* Targets are numbered by probe, and from here on by output. */
#define FIRST_OUTPUT 0x80000000u

/* One gate that a target sees. */
typedef struct Sight {
    uint32_t family, strand, target, gate;
} Sight;

static bool look(Prover *p, uint32_t target, uint32_t word) {
    Search *s = search_of(p);
    const Literal *bits = bits_of_word(p, word);
    for (unsigned bit = 0; bits && bit < 32; bit++)
        if (s->gates.at[bits[bit] / 2].is_sensitive)
            PUSH(p, s->sights, (Sight){.target = target, .gate = bits[bit] / 2});
    return bits;
}

/* For PINI, all outputs of one index are one target. */
static uint32_t target_of_output(const Prover *p, const Share *output) {
    const Share *first = p->found.outputs.at;
    if (search_of(p)->notion != PINI) return FIRST_OUTPUT + (output - first);
    while (first->index != output->index) first++;
    return FIRST_OUTPUT + (first - p->found.outputs.at);
}

static void look_at_all(Prover *p) {
    Search *s = search_of(p);
    uint32_t *searched = &p->found.searched;
    for (*searched = 0; *searched < p->found.probes.count; ++*searched) {
        const Probe probe = p->found.probes.at[*searched];
        uint32_t pair[] = {probe.old < probe.new ? probe.old : probe.new,
                           probe.old < probe.new ? probe.new : probe.old};
        uint32_t known = s->pairs.ends.count, sights = s->sights.count;
        if (shape_number(p, &s->pairs, pair, 2) < known) continue;
        if (known == MAX_PROBES || !look(p, *searched, probe.old) || !look(p, *searched, probe.new))
            return (void)(s->sights.count = sights);
    }
    EACH (output, p->found.outputs)
        if (!look(p, target_of_output(p, output), output->word)) return;
    p->found.searches_all = true;
}

/* Unites `gate` with the first one that had this key. */
static void unite_by_key(Search *s, Numbers *sets, uint32_t key, uint32_t gate) {
    if (!s->firsts.at[key]) s->firsts.at[key] = gate;
    unite(sets, s->firsts.at[key], gate);
}

static void find_strands(Prover *p) {
    Search *s = search_of(p);
    start_sets(p, &s->strands, s->gates.count);
    ZEROS(p, s->local, s->gates.count);
    ZEROS(p, s->firsts, s->key_count);
    uint32_t *is_seen = s->local.at;
    EACH (sight, s->sights) is_seen[sight->gate] = true;
    for (uint32_t number = s->gates.count; --number;) {
        const Gate *gate = &s->gates.at[number];
        if (!is_seen[number]) continue;
        if (gate->kind == G_SHARE && s->notion == PROBING) unite_by_key(s, &s->strands, key_of(p, gate), number);
        for (unsigned k = 0; k < 2 && !is_variable(gate); k++) {
            uint32_t operand = (k ? gate->b : gate->a) / 2;
            if (s->gates.at[operand].is_sensitive) is_seen[operand] = true, unite(&s->strands, operand, number);
        }
    }
    start_sets(p, &s->families, s->gates.count);
    for (uint32_t number = 1; number < s->gates.count; number++) {
        if (is_seen[number] && s->gates.at[number].kind == G_SHARE && (s->notion == NI || s->notion == SNI))
            unite_by_key(s, &s->families, key_of(p, &s->gates.at[number]), set_of(&s->strands, number));
    }
    EACH (sight, s->sights) {
        sight->strand = set_of(&s->strands, sight->gate);
        if (s->notion == PINI && sight > s->sights.at && sight[-1].target == sight->target &&
            sight->target < FIRST_OUTPUT)
            unite(&s->families, sight[-1].strand, sight->strand);
    }
    EACH (sight, s->sights) sight->family = set_of(&s->families, sight->strand);
}

static int compare_numbers(const void *one, const void *other) {
    uint32_t x = *(const uint32_t *)one, y = *(const uint32_t *)other;
    return (x > y) - (x < y);
}

static int by_strand(const void *one, const void *other) {
    int order = 0;
    for (unsigned k = 0; k < 4 && !order; k++)
        order = compare_numbers((const uint32_t *)one + k, (const uint32_t *)other + k);
    return order;
}

static int by_target(const void *one, const void *other) {
    int order = compare_numbers(&((const Sight *)one)->target, &((const Sight *)other)->target);
    return order ? order : compare_numbers(&((const Sight *)one)->gate, &((const Sight *)other)->gate);
}

static void sort_distinct(Numbers *numbers) {
    uint32_t kept = 0;
    qsort(numbers->at, numbers->count, sizeof *numbers->at, compare_numbers);
    EACH (number, *numbers)
        if (!kept || numbers->at[kept - 1] != *number) numbers->at[kept++] = *number;
    numbers->count = kept;
}

/* Keys are numbered in the order in which they appear, within a strand for probing and otherwise within a group. */
static uint32_t local_key(Prover *p, const Gate *gate) {
    Search *s = search_of(p);
    uint32_t key = key_of(p, gate);
    if (!s->firsts.at[key]) s->firsts.at[key] = 1 + PUSH(p, s->keys, key);
    return s->firsts.at[key];
}

static void forget_keys(Search *s) {
    EACH (key, s->keys) s->firsts.at[*key] = 0;
    s->keys.count = 0;
}

/* Writes out the gates under one that have not been yet. `members` lists those that have. */
static void describe(Prover *p, uint32_t top) {
    Search *s = search_of(p);
    for (s->stack.count = 0, PUSH(p, s->stack, top); s->stack.count;) {
        const uint32_t number = s->stack.at[s->stack.count - 1], *local = s->local.at;
        const Gate gate = s->gates.at[number];
        if (local[number]) s->stack.count--;
        else if (!is_variable(&gate) && !local[gate.a / 2]) PUSH(p, s->stack, gate.a / 2);
        else if (!is_variable(&gate) && !local[gate.b / 2]) PUSH(p, s->stack, gate.b / 2);
        else {
            uint32_t first = 0, second = 0;
            if (!is_variable(&gate))
                first = 2 * local[gate.a / 2] + gate.a % 2, second = 2 * local[gate.b / 2] + gate.b % 2;
            if (gate.kind == G_SHARE)
                first = local_key(p, &gate), second = share_of(p, &gate)->index << 8 | share_of(p, &gate)->traits;
            PUSH(p, s->shape, gate.kind), PUSH(p, s->shape, first), PUSH(p, s->shape, second);
            s->local.at[number] = 1 + PUSH(p, s->members, number);
        }
    }
}

static uint32_t shape_of_strand(Prover *p, const Sight *sight, const Sight *end) {
    Search *s = search_of(p);
    s->shape.count = s->members.count = 0;
    for (; sight < end; sight++) {
        const uint32_t *target =
            bsearch(&sight->target, s->target_numbers.at, s->target_numbers.count, 4, compare_numbers);
        describe(p, sight->gate);
        PUSH(p, s->shape, ONES), PUSH(p, s->shape, target - s->target_numbers.at),
            PUSH(p, s->shape, s->local.at[sight->gate]);
    }
    EACH (member, s->members) s->local.at[*member] = 0;
    return shape_number(p, &s->strand_shapes, s->shape.at, s->shape.count);
}

static bool sees_all_of(const Search *s, const Target *wide, const Target *narrow) {
    const uint32_t *have = s->roots.at + wide->first, *end = have + wide->count;
    for (const uint32_t *want = s->roots.at + narrow->first; want < s->roots.at + narrow->first + narrow->count;
         want++) {
        while (have < end && *have < *want) have++;
        if (have == end || *have != *want) return false;
    }
    return true;
}

/* A probe that sees no more than another adds nothing. Of equal ones, the first stays. */
static void drop_covered_probes(Search *s, Group *group) {
    enum { MOST_COMPARED = 4096 };
    Target *first = s->targets.at + group->first, *end = first + group->count, *kept = first;
    if (group->count > MOST_COMPARED) return;
    for (Target *target = first; target < end; target++) {
        bool is_covered = false;
        for (const Target *other = first; other < end && !is_covered && !target->is_output; other++) {
            bool is_there = other < kept || other > target;
            is_covered = is_there && !other->is_output && other->count >= target->count + (other > target) &&
                         sees_all_of(s, other, target);
        }
        if (!is_covered) *kept++ = *target;
    }
    group->count = kept - first, s->targets.count = kept - s->targets.at;
}

static void add_group(Prover *p, Sight *first, Sight *end) {
    Search *s = search_of(p);
    Group group = {s->targets.count};
    qsort(first, end - first, sizeof *first, by_target);
    for (const Sight *sight = first; sight < end; sight++) {
        bool is_new = sight == first || sight[-1].target != sight->target;
        if (is_new)
            PUSH(p, s->targets, (Target){sight->target & ~FIRST_OUTPUT, sight->target >= FIRST_OUTPUT, s->roots.count});
        if (is_new || sight[-1].gate != sight->gate)
            PUSH(p, s->roots, sight->gate), s->targets.at[s->targets.count - 1].count++;
    }
    group.count = s->targets.count - group.first;
    drop_covered_probes(s, &group);
    PUSH(p, s->groups, group);
}

static void take_family(Prover *p, Sight *first, Sight *end) {
    Search *s = search_of(p);
    Sight *kept = first;
    s->target_numbers.count = s->family_shape.count = 0;
    for (const Sight *sight = first; sight < end; sight++) PUSH(p, s->target_numbers, sight->target);
    sort_distinct(&s->target_numbers);
    EACH (target, s->target_numbers)
        PUSH(p, s->family_shape,
             *target < FIRST_OUTPUT ? ONES : ~1u - p->found.outputs.at[*target - FIRST_OUTPUT].index);
    const uint32_t family = first->family;
    for (Sight *strand = first, *next; strand < end; strand = next) {
        for (next = strand; next < end && next->strand == strand->strand;) next++;
        uint32_t shape = shape_of_strand(p, strand, next);
        if (shape == s->last_family.count) PUSH(p, s->last_family, 0);
        if (s->last_family.at[shape] == family) continue;
        s->last_family.at[shape] = family, PUSH(p, s->family_shape, shape);
        memmove(kept, strand, (next - strand) * sizeof *kept), kept += next - strand;
    }
    bool has_shares = s->keys.count;
    forget_keys(s);
    uint32_t known = s->group_shapes.ends.count;
    if (has_shares && shape_number(p, &s->group_shapes, s->family_shape.at, s->family_shape.count) == known)
        add_group(p, first, kept);
}

Ending prove_prepare_search(Prover *p, Notion notion) {
    ENTER(p);
    ZEROS(p, p->search, 1);
    Search *s = search_of(p);
    s->notion = notion;
    EACH (share, p->found.shares)
        if (64 * (share->input + 1) > s->key_count) s->key_count = 64 * (share->input + 1);
    ZEROS(p, s->gates, 1);
    ZEROS(p, s->literals, GIVEN + 1);
    ZEROS(p, s->starts, p->found.words.count);
    EACH (note, p->found.declared)
        if (note->kind == PUBLIC_VALUE) s->starts.at[note->word] = GIVEN, s->has_public = true;
    look_at_all(p);
    find_strands(p);
    qsort(s->sights.at, s->sights.count, sizeof(Sight), by_strand);
    ZEROS(p, s->local, s->gates.count);
    ZEROS(p, s->firsts, s->key_count);
    for (Sight *first = s->sights.at, *end = first + s->sights.count, *next; first < end; first = next) {
        for (next = first; next < end && next->family == first->family;) next++;
        take_family(p, first, next);
    }
    ZEROS(p, s->copies, s->gates.count);
    ZEROS(p, s->need_of, s->key_count);
    return DONE;
}
