/* A Thumb instruction, decoded into the few forms that the tracer executes. */
#ifndef LEAK_INSN_H
#define LEAK_INSN_H

#include "../tracer/api.h"

/* As a source it reads 0 and drives no port; as a destination it is not written. */
enum { NONE = REGISTERS };
enum { LSL, LSR, ASR, ROR, RRX };
enum { KEEPS_FLAGS, SETS_FLAGS, SETS_FLAGS_OUTSIDE_IT };
enum { ALWAYS = 14, IF_ZERO = 16, IF_NONZERO };

typedef enum {
    OP_UNKNOWN, OP_NOP, OP_IT,
    OP_BRANCH, OP_CALL, OP_TABLE_BRANCH, OP_LOAD, OP_STORE,
    /* Of n and the second operand: m after the shifter, or the immediate. */
    OP_AND, OP_BIC, OP_ORR, OP_ORN, OP_EOR, OP_ADD, OP_ADC, OP_SUB, OP_SBC, OP_RSB,
    OP_PKHBT, OP_PKHTB, OP_MOVT, OP_EXTEND, OP_SATURATE, OP_SATURATE16,
    OP_SHIFT, OP_UBFX, OP_SBFX, OP_BFI, OP_REV, OP_REV16, OP_REVSH, OP_RBIT, OP_CLZ,
    OP_SEL, OP_PARALLEL, OP_QADD, OP_USADA8, OP_UDIV, OP_SDIV, OP_MOVE_TWO,
    /* Of n and m, with a (and a2, the high word) to add. */
    OP_MLA, OP_MLS, OP_SMLAXY, OP_SMLAW, OP_SMLAD, OP_SMLSD, OP_SMMLA, OP_SMMLS, OP_UMLAL, OP_SMLAL, OP_UMAAL,
} Op;

typedef struct {
    /* An operand, a branch target, or the offset of the first address. */
    uint32_t imm;
    /* What a load or store adds to its base register. */
    int32_t writeback;
    uint8_t size, op, d, d2, n, m, a, a2;
    uint8_t shift_type, shift, flags, condition;
    /* Which one of its kind: the bits of the encoding that choose halves, signs or rounding. */
    uint8_t form;
    bool imm_sets_carry, is_signed;
    uint8_t bytes, count, list[32];
    /* 0, or 1 more than the index of its site of each kind. */
    uint16_t site[SITE_KINDS];
} Insn;

static inline uint32_t field(uint32_t word, unsigned low, unsigned width) { return word >> low & ((1u << width) - 1); }
static inline uint32_t sign_extend(uint32_t word, unsigned width) { return (int32_t)(word << (32 - width)) >> (32 - width); }
static inline uint32_t rotate_right(uint32_t word, unsigned by) { return word >> (by & 31) | word << (-by & 31); }

static inline void set_operation(Insn *in, Op op, unsigned d, unsigned n, unsigned m) {
    in->op = op, in->d = d, in->n = n, in->m = m;
}

static inline void set_shift(Insn *in, unsigned type, unsigned amount) {
    in->shift_type = type == ROR && !amount ? RRX : type;
    in->shift = amount || type == LSL ? amount : 32;
}

/* A base of pc becomes part of the offset. */
static inline void set_access(Insn *in, bool loads, unsigned bytes, unsigned base, uint32_t offset, uint32_t pc) {
    in->op = loads ? OP_LOAD : OP_STORE, in->bytes = bytes;
    in->n = base == PC ? NONE : base;
    in->imm = offset + (base == PC ? (pc + 4) & ~3u : 0);
}

static inline void add_to_list(Insn *in, unsigned number) { in->list[in->count++] = number; }

static inline void set_multiple(Insn *in, bool loads, unsigned base, uint64_t registers, bool descends, bool writes_back) {
    for (unsigned number = 0; number < REGISTERS; number++)
        if (registers >> number & 1) add_to_list(in, number);
    int32_t span = descends ? -4 * in->count : 4 * in->count;
    set_access(in, loads, 4, base, descends ? span : 0, 0);
    in->writeback = writes_back ? span : 0;
    if (!in->count || base == PC) in->op = OP_UNKNOWN;
}

void decode_narrow(Insn *in, uint32_t code, uint32_t pc);
/* `code` has the first halfword in its upper half. */
void decode_wide(Insn *in, uint32_t code, uint32_t pc);

#endif
