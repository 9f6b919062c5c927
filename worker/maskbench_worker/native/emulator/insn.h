/* One decoded ARMv7E-M instruction: what its timing depends on, and enough of its meaning to
 * predict addresses. Unicorn executes it. */
#ifndef MB_INSN_H
#define MB_INSN_H

#include <stdbool.h>
#include <stdint.h>

enum { SP = 13, LR = 14, PC = 15, S0 = 16, NO_REGISTER = 0xFF };
enum { COND_ALWAYS = 14 };

/* Timing classes. The three that access memory stay together. */
typedef enum {
    KIND_ALU,
    KIND_IT,
    KIND_FIXED, /* takes `cycles` */
    KIND_DIVIDE,
    KIND_BRANCH, /* takes `cycles` when taken */
    KIND_LOAD,
    KIND_STORE,
    KIND_MULTIPLE,
    KIND_UNDEFINED,
} Kind;

/* rd = rn OP operand, where the operand is the shifted rm, or imm without an rm. */
typedef enum {
    OP_OPAQUE, /* whatever it writes cannot be predicted */
    OP_AND,
    OP_BIC,
    OP_ORR,
    OP_ORN,
    OP_EOR,
    OP_ADD,
    OP_SUB,
    OP_RSB,
    OP_SHIFT,   /* rn by rm */
    OP_MUL,     /* plus ra */
    OP_MLS,     /* ra minus the product */
    OP_EXTRACT, /* ra plus `width` bits of the operand */
    OP_INSERT,  /* the low `width` bits of rn into rd, at bit `amount` */
    OP_MOVT,
    OP_MOVE_PAIR, /* rd = rn, and rd2 = rm */
    OP_DIVIDE,
    OP_CBZ,
    OP_CBNZ,
    OP_WFI,
    OP_HINT, /* changes no register and no memory */
} Op;

typedef enum { SHIFT_LSL, SHIFT_LSR, SHIFT_ASR, SHIFT_ROR } Shift;

typedef struct {
    uint32_t address;
    uint32_t imm;    /* operand, address offset or branch target */
    uint64_t writes; /* bit n for rn, bit S0 + n for sn */
    uint64_t list;   /* the registers of a KIND_MULTIPLE, lowest address first */
    uint32_t fp_reads;
    int32_t writeback; /* added to rn */
    uint16_t bytes;    /* accessed in all */
    uint8_t size, kind, op, cycles, cond;
    uint8_t rd, rd2, rn, rm, ra; /* a missing rn or ra counts as zero */
    uint8_t shift, amount, width;
    bool sets_flags, is_signed, loads, must_align;
    bool uses_fpu, fp_arithmetic;
    bool jumps, calls, indirect;
} Insn;

/* `it_state` is ITSTATE before the instruction. A 16-bit instruction ignores `second`. */
Insn decode(uint32_t address, uint16_t first, uint16_t second, uint8_t it_state);
uint8_t next_it_state(const Insn *insn, uint8_t it_state);

static inline bool is_wide(uint16_t first)
{
    return first >= 0xE800;
}
static inline uint64_t register_bit(unsigned r)
{
    return r == NO_REGISTER ? 0 : 1ull << r;
}
static inline bool accesses_memory(const Insn *i)
{
    return i->kind >= KIND_LOAD && i->kind <= KIND_MULTIPLE;
}
static inline bool is_conditional(const Insn *i)
{
    return i->cond < COND_ALWAYS || i->op == OP_CBZ || i->op == OP_CBNZ;
}

#endif
