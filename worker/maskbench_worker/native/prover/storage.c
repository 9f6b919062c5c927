#include <stdlib.h>

#include "prover.h"

struct Block {
    _Alignas(max_align_t) Block *next;
    Block **link;
    size_t bytes;
};

void reserve(Prover *p, AnyList *list, uint64_t count, size_t size) {
    uint64_t grown = list->room + list->room / 2ull + 16, room = count > grown ? count : grown;
    Block *old = list->at ? (Block *)list->at - 1 : NULL;
    uint64_t bytes = room * size, total = p->bytes + bytes - (old ? old->bytes : 0);
    if (room > UINT32_MAX || total > p->max_bytes) end(p, OUT_OF_MEMORY, 0);
    Block *block = realloc(old, sizeof *block + bytes);
    /* The detail tells the machine's failure from our own limit. */
    if (!block) end(p, OUT_OF_MEMORY, 1);
    if (!old) block->next = p->blocks, block->link = &p->blocks;
    *block->link = block, block->bytes = bytes, p->bytes = total;
    if (block->next) block->next->link = &block->next;
    list->at = block + 1, list->room = room;
}

void release_all(Prover *p) {
    for (Block *block = p->blocks, *next; block; block = next) next = block->next, free(block);
}

static uint32_t start_of(const Shapes *shapes, uint32_t number) { return number ? shapes->ends.at[number - 1] : 0; }

/* The slot that holds 1 more than the string's number, or the empty one where it belongs. */
static uint32_t *slot_for(const Shapes *shapes, const uint32_t *words, uint32_t count) {
    uint64_t hash = count;
    for (uint32_t k = 0; k < count; k++) hash = (hash + words[k]) * MIX_STEP;
    for (uint64_t at = mix(hash);; at++) {
        uint32_t *slot = &shapes->slots.at[at & (shapes->slots.count - 1)];
        if (!*slot) return slot;
        uint32_t start = start_of(shapes, *slot - 1);
        if (shapes->ends.at[*slot - 1] - start == count && !memcmp(shapes->contents.at + start, words, 4 * count))
            return slot;
    }
}

uint32_t shape_number(Prover *p, Shapes *shapes, const uint32_t *words, uint32_t count) {
    if (2 * shapes->ends.count >= shapes->slots.count) {
        uint32_t slots = shapes->slots.count ? 2 * shapes->slots.count : 64;
        ZEROS(p, shapes->slots, slots);
        for (uint32_t number = 0; number < shapes->ends.count; number++) {
            uint32_t start = start_of(shapes, number);
            *slot_for(shapes, shapes->contents.at + start, shapes->ends.at[number] - start) = number + 1;
        }
    }
    uint32_t *slot = slot_for(shapes, words, count);
    if (!*slot) {
        for (uint32_t k = 0; k < count; k++) PUSH(p, shapes->contents, words[k]);
        *slot = 1 + PUSH(p, shapes->ends, shapes->contents.count);
    }
    return *slot - 1;
}

void start_sets(Prover *p, Numbers *sets, uint32_t count) {
    ZEROS(p, *sets, count);
    for (uint32_t k = 0; k < count; k++) sets->at[k] = k;
}

uint32_t set_of(Numbers *sets, uint32_t member) {
    uint32_t *up = sets->at;
    while (up[member] != member) member = up[member] = up[up[member]];
    return member;
}

void unite(Numbers *sets, uint32_t one, uint32_t other) {
    one = set_of(sets, one), other = set_of(sets, other);
    if (one < other) sets->at[other] = one;
    else sets->at[one] = other;
}
