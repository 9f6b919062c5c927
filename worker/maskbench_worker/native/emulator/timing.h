/* The timing class of each instruction. docs/cycle-model.md gives each figure with its source. */
#ifndef MB_TIMING_H
#define MB_TIMING_H

#include "../thumb/insn.h"

typedef enum {
    KIND_ALU,
    KIND_IT,
    KIND_FIXED,
    KIND_DIVIDE,
    KIND_BRANCH,
    KIND_LOAD,
    KIND_STORE,
    KIND_MULTIPLE,
} Kind;

typedef struct {
    uint8_t kind;
    uint8_t cycles; /* of a KIND_FIXED */
    bool is_late;   /* the next instruction waits a cycle for its result, which is in the FPU */
} Timing;

/* What is missing is a KIND_ALU. */
static const Timing TIMINGS[OPS] = {
    [OP_UNDEFINED... OP_BKPT] = {KIND_FIXED, 1},
    [OP_MRS... OP_MSR] = {KIND_FIXED, 2},
    [OP_CPS] = {KIND_FIXED, 1},
    [OP_IT] = {KIND_IT},
    [OP_CLREX... OP_DMB] = {KIND_FIXED, 1},
    [OP_ISB] = {KIND_FIXED, 3}, /* it refills the pipeline */
    [OP_VMLA... OP_VFMS] = {KIND_FIXED, 3, true},
    [OP_VMUL... OP_VSUB] = {KIND_FIXED, 1, true},
    [OP_VDIV... OP_VSQRT] = {KIND_FIXED, 14, true},
    [OP_VCVT_FROM_HALF... OP_VCVT_TO_FIXED] = {KIND_FIXED, 1, true},
    [OP_VABS... OP_VCMPE] = {KIND_FIXED, 1},
    [OP_TABLE_BRANCH... OP_LOAD] = {KIND_LOAD},
    [OP_LOAD_MULTIPLE] = {KIND_MULTIPLE},
    [OP_STORE] = {KIND_STORE},
    [OP_STORE_MULTIPLE... OP_STORE_EXCLUSIVE] = {KIND_MULTIPLE},
    [OP_DIVIDE] = {KIND_DIVIDE},
    [OP_VMOV] = {KIND_FIXED, 1},
    [OP_MOVE_TWO] = {KIND_FIXED, 2},
};

static inline bool is_branch(const Insn *i) { return i->jumps && !accesses_memory(i); }
static inline Kind kind_of(const Insn *i) { return is_branch(i) ? KIND_BRANCH : TIMINGS[i->op].kind; }

/* When it is taken. BX LR is as quick as a direct branch, and CBZ as slow as an indirect one. */
static inline unsigned branch_cycles(const Insn *i) {
    bool returns = i->op == OP_BRANCH && i->m == LR;
    return (i->indirect && !returns) || i->condition >= IF_ZERO ? 3 : 2;
}

/* The registers whose late result holds it up. A conversion to half precision only passes on the other half. */
static inline uint64_t awaited_registers(const Insn *i) {
    return i->op == OP_VCVT_TO_HALF ? register_bit(i->m) : i->reads;
}

#endif
