/* Runs a block on symbols instead of numbers, for slice.c. */
#ifndef MB_SYMBOLIC_H
#define MB_SYMBOLIC_H

#include "slice.h"

/* Locations: r0-r15, s0-s31, then the flags as Cpu keeps them. Node n < LOCATIONS is location n on entry. */
enum { FLAG_C = S0 + 32, FLAG_V, FLAG_N, FLAG_Z, LOCATIONS, ZERO = LOCATIONS, UNKNOWN, FIRST_COMPUTED };

/* A node plus a constant. */
typedef struct {
    uint32_t node, offset;
} Value;

typedef struct {
    Value a, b;
    uint64_t inputs; /* the locations that it depends on */
    uint32_t op;
} Node;

typedef struct {
    Value address, value;
    uint32_t bytes;
} Store;

typedef struct {
    Value at[LOCATIONS];
    Node *nodes;
    Store *stores;
    uint32_t node_count, node_room, store_count, store_room;
} Symbolic;

typedef struct {
    Value address, condition, divide_cycles;
} Effects;

void symbolic_start(Symbolic *state);
Effects symbolic_step(Symbolic *state, const Insn *insn);
void symbolic_free(Symbolic *state);

#endif
