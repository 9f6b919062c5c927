/* A proof by composition gives every word a share index. Indices may meet only in kernels, of two kinds:
 *  - a crossing, in which one mask carries words between two indices;
 *  - an unmasking, which ends in a word that the source has declared. */
#ifndef PROVER_COMPOSITION_H
#define PROVER_COMPOSITION_H

#include "prover.h"

/* Beside the share indices: of no index; a partial sum of an unmasking; and anything else. */
enum { FREE = MAX_SHARES, OPEN, MIXED };
/* In place of the index that a probe on an unmasking needs: the result, and so the index of that. */
enum { THE_RESULT = MIXED + 1 };

/* Of the marks on a word. */
enum { LIVE = 1, MAY_OPEN = 2, IS_SUMMED = 4, SERVES_OTHERS = 8, IS_REVEALED = 16, IS_DROPPED = 32 };

typedef struct {
    uint32_t users;
    /* The kernel that it is inside, and the last one that it depends on. Kernels count from 1. */
    uint32_t kernel, newest;
    uint8_t marks, fault, note, note_index;
} Tag;

/* An entry of a linked list: the words that a probe sees, or that a side of a crossing keeps. */
typedef struct {
    uint32_t words[2], next, index;
} Link;

typedef struct {
    /* A crossing's mask, or an unmasking's result. */
    uint32_t word;
    /* Of a crossing, what leaves it. Of an unmasking, the probes that may each ask for one share index. */
    uint32_t links;
    bool is_unmasking;
    /* A crossing's two indices. An unmasking has that of its result, or FREE for a public one. */
    uint8_t sides[2];
} Kernel;

struct Composition {
    LIST(Tag) tags;
    LIST(Kernel) kernels;
    LIST(Link) links;
    uint32_t order;
    /* By word, the index that its results are later added to. Empty until that has been traced. */
    LIST(uint8_t) destinations;
    bool has_met_padding;
    Numbers stack, seen, members, shape;
    Shapes unmaskings;
    LIST(uint8_t) is_safe;
    LIST(struct LinearProbe) linear_probes;
};

INLINE Composition *composition_of(const Prover *p) { return p->composition.at; }
INLINE Tag *tag_at(const Prover *p, uint32_t word) { return &composition_of(p)->tags.at[word]; }
INLINE Kernel *kernel_at(const Prover *p, uint32_t number) { return &composition_of(p)->kernels.at[number]; }
/* The index of a constant is only a hint. */
INLINE unsigned index_of(const Prover *p, uint32_t word) {
    return is_constant(word_at(p, word)) ? FREE : p->found.indices.at[word];
}
INLINE bool is_in_crossing(const Prover *p, uint32_t word) {
    return tag_at(p, word)->kernel && !kernel_at(p, tag_at(p, word)->kernel)->is_unmasking;
}

void add_link(Prover *p, uint32_t kernel, uint32_t first, uint32_t second, unsigned index);
void blame(Prover *p, uint32_t word, Fault fault);

/* labels.c */
void label_words(Prover *p, bool with_outputs);

/* crossings.c */
void check_crossing(Prover *p, uint32_t kernel);
/* `other` is inside the same kernel, or needs no more than the share index `index`. */
Fault probe_crossing(Prover *p, uint32_t inside, uint32_t other, unsigned index);

/* unmaskings.c */
void gather_unmasking(Prover *p, uint32_t result, unsigned index);
void check_unmasking(Prover *p, uint32_t kernel);

#endif
