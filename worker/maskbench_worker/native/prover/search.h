/* The search through every set of probes, on single bits. */
#ifndef PROVER_SEARCH_H
#define PROVER_SEARCH_H

#include "prover.h"

/* A FIXED bit may be anything, and tells nothing of a secret: it is public, or a mask that is not uniform. */
typedef enum { G_ZERO, G_FIXED, G_RANDOM, G_SHARE, G_XOR, G_AND } GateKind;

/* In place of where a word's literals start, until it has them: it is declared public. */
enum { GIVEN = 1 };

/* Twice the number of a gate, and 1 more for its complement. */
typedef uint32_t Literal;

typedef struct {
    /* Literals, of which an XOR's are not complemented. A share has its number among those dealt, and a bit. */
    uint32_t a, b;
    uint8_t kind;
    /* Whether it depends on a share or on a uniform mask. */
    bool is_sensitive;
} Gate;

/* A probe, or what counts as one output. */
typedef struct {
    /* That of the probe, or of the first output. */
    uint32_t number;
    bool is_output;
    /* The gates that it sees, in `roots`. */
    uint32_t first, count;
} Target;

/* Targets that no others have a bearing on. */
typedef struct {
    uint32_t first, count;
} Group;

/* A gate in the copy of a tuple's circuit that is being simplified. */
typedef struct {
    Gate gate;
    uint32_t original, users;
} Wire;

/* The share indices of one input that a tuple depends on, and those that it may. */
typedef struct {
    uint32_t key, all, surely, perhaps;
    /* Of probing: the wire that stands for the secret while a part is enumerated. */
    uint32_t first_wire;
} Need;

struct Search {
    Notion notion;
    uint32_t key_count;
    bool has_public;
    LIST(Gate) gates;
    Numbers gate_slots;
    /* By word, where its 32 literals start. */
    Numbers starts, literals;
    LIST(Target) targets;
    LIST(Group) groups;
    Numbers roots;

    /* Of grouping. */
    LIST(struct Sight) sights;
    Numbers strands, families, local, firsts, shape, family_shape, last_family, target_numbers, keys;
    Shapes pairs, strand_shapes, group_shapes;

    /* Of one tuple. `copies` and `need_of` are by gate and by key, and count only where the entry points back. */
    LIST(Wire) wires;
    LIST(Need) needs;
    LIST(uint64_t) columns, outcomes;
    Numbers rows, stack, copies, need_of, parts, members, taken_by, needed_shares;
    uint32_t internal_count, output_indices;
};

INLINE Search *search_of(const Prover *p) { return p->search.at; }
INLINE bool is_variable(const Gate *gate) { return gate->kind < G_XOR; }
INLINE const Share *share_of(const Prover *p, const Gate *gate) { return &p->found.shares.at[gate->a]; }

/* What the shares of one key count towards: a bit of a secret, an input, or the whole call. */
INLINE uint32_t key_of(const Prover *p, const Gate *gate) {
    const Share *share = share_of(p, gate);
    if (search_of(p)->notion != PROBING) return search_of(p)->notion == PINI ? 0 : share->input;
    return 64 * share->input + (share->traits & IS_BOOLEAN ? (share->first_bit + gate->b) % share->width : 0);
}

/* gates.c. Gives the literals of a word, or NULL once the circuit is too large. They move with the next call. */
const Literal *bits_of_word(Prover *p, uint32_t word);

/* tuple.c. Whether the wires of `rows` need more shares than the notion allows. */
typedef enum { SAFE, DOUBTFUL, LEAKING } Judgement;
Judgement judge(Prover *p, const Target *const *targets, unsigned count);
Need *need_of(Prover *p, const Gate *share);
bool is_complete(const Need *need);

/* linear.c. False if it changed nothing that matters. */
bool eliminate_linear_masks(Prover *p);
/* enumerate.c. Replaces each need with what the distribution really depends on, where that can be counted. */
void enumerate_parts(Prover *p);

#endif
