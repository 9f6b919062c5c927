/* Predicts, on entry to a block, everything that its timing depends on: addresses, conditions,
 * division times and the stack pointer. Hooks on instructions or accesses would slow Unicorn many
 * times over, so each block is reduced to the few operations that lead to those values. Most blocks
 * need none, because their addresses are a register plus a constant. */
#ifndef MB_SLICE_H
#define MB_SLICE_H

#include "engine.h"
#include "timing.h"

typedef enum {
    NODE_INPUT,
    NODE_ADD,
    NODE_SUB,
    NODE_MUL,
    NODE_AND,
    NODE_OR,
    NODE_XOR,
    NODE_LSL, /* the four shifts are in the order of Shift */
    NODE_LSR,
    NODE_ASR,
    NODE_ROR,
    NODE_BELOW,
    NODE_UDIV,
    NODE_UDIV_CYCLES,
    NODE_SDIV_CYCLES,
    NODE_FIRST,    /* a, once b has been computed */
    NODE_AT_LEAST, /* the prediction fails unless a >= b */
    NODE_LOAD,     /* b bytes at a */
} NodeOp;

/* *base + offset */
typedef struct {
    const uint32_t *base;
    uint32_t offset;
} Term;

typedef struct {
    Term a, b;
    uint32_t op, result;
} Operation;

/* A term without a base is not needed. */
typedef struct {
    Term address, condition, divide_cycles;
} Prediction;

typedef struct {
    Operation *operations;
    Term *stack_lows;
    uint16_t operation_count, stack_low_count;
    bool complete;   /* otherwise the block must be stepped */
    bool repeatable; /* a second run on the same memory changes nothing */
    Prediction *predictions;
} Slice;

Slice slice_compile(const Insn *insns, unsigned count, const Engine *engine);
void slice_free(Slice *slice);

static inline uint32_t term_value(Term term) { return *term.base + term.offset; }

/* Whether the branch that ends a block is better judged afterwards, by where it went. */
static inline bool outcome_shows_later(const Insn *i) {
    return is_branch(i) && is_conditional(i) && (i->indirect || i->imm != i->address + i->size);
}

unsigned divide_cycles(uint32_t dividend, uint32_t divisor, bool is_signed);

static inline uint32_t node_apply(NodeOp op, uint32_t a, uint32_t b) {
    switch (op) {
    case NODE_ADD: return a + b;
    case NODE_SUB: return a - b;
    case NODE_MUL: return a * b;
    case NODE_AND: return a & b;
    case NODE_OR: return a | b;
    case NODE_XOR: return a ^ b;
    case NODE_LSL: return (b & 255) < 32 ? a << (b & 31) : 0;
    case NODE_LSR: return (b & 255) < 32 ? a >> (b & 31) : 0;
    case NODE_ASR: return (int32_t)a >> ((b & 255) < 32 ? b & 31 : 31);
    case NODE_ROR: return rotate_right(a, b);
    case NODE_BELOW: return a < b;
    case NODE_UDIV: return b ? a / b : 0;
    case NODE_UDIV_CYCLES: return divide_cycles(a, b, false);
    case NODE_SDIV_CYCLES: return divide_cycles(a, b, true);
    default: return a;
    }
}

#endif
