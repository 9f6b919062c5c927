/* Unicorn's translation blocks, each with its slice and the costs found for it so far. */
#ifndef MB_BLOCK_H
#define MB_BLOCK_H

#include "api.h"
#include "pipeline.h"
#include "slice.h"

/* Holds when *value - low <= span and *value has `bits` under `mask`. */
typedef struct {
    const uint32_t *value;
    uint32_t low, span, mask, bits;
} Guard;

enum { NO_READ = UINT32_MAX };

/* What a block costs from one pipeline state, while its guards hold. */
typedef struct Path {
    Pipeline entry, exit; /* `exit` and `cycles` suppose that the last branch is not taken */
    uint32_t cycles;
    uint32_t taken_extra;        /* 0 unless that branch's outcome shows later */
    uint32_t status_at, data_at; /* cycles into the block at which it reads the RNG, or NO_READ */
    uint16_t status_index;       /* the instruction that reads the status */
    uint16_t guard_count;
    bool reads_rng, polls, jumps;
    uint64_t runs, taken_runs;
    struct Path *next;
    uint8_t *costs; /* per instruction */
    Guard guards[];
} Path;

typedef struct Block {
    uint32_t start, size;
    uint64_t mode; /* Cpu.mode */
    struct Block *next;
    Path *paths;
    uint32_t count;
    bool notable; /* entering it needs more than timing */
    bool in_ram, uses_fpu, idles, may_switch_stacks;
    bool hooked; /* Unicorn reports each of its instructions */
    bool calls, indirect;
    Slice slice;
    uint32_t function; /* its start, or 0 */
    Insn *insns;
    InstructionCost *costs;
    uint8_t *code; /* a copy, for blocks in RAM */
} Block;

/* NULL if there is no code at `start`. */
Block *block_create(Machine *m, uint32_t start, uint32_t size);
void block_free(Block *block);
/* Moves the counts of the block's paths into `costs`. */
void block_settle(Block *block);

/* For the block whose slice has just been evaluated. NULL if it has to be stepped. */
Path *path_find(Machine *m, Block *block);
void path_settle(Block *block, Path *path);

static inline bool path_applies(const Path *path, Pipeline entry) {
    if (path->entry.bits != entry.bits) return false;
    for (const Guard *g = path->guards, *end = g + path->guard_count; g < end; g++)
        if (*g->value - g->low > g->span || (*g->value & g->mask) != g->bits) return false;
    return true;
}

#endif
