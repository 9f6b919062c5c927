/* Shared by the parts of the decoder. An instruction stays OP_UNDEFINED unless one of them says otherwise. */
#ifndef THUMB_DECODE_H
#define THUMB_DECODE_H

#include "insn.h"

void decode_narrow(Insn *in, uint32_t code);
/* In these two, `code` has the first halfword on top. */
void decode_wide(Insn *in, uint32_t code);
void decode_fpu(Insn *in, uint32_t code);

/* The manual's code<high:low>. */
static inline uint32_t field(uint32_t code, unsigned high, unsigned low) {
    return code >> low & low_mask(high - low + 1);
}
#define BIT(number) field(code, number, number)
/* The registers of a 32-bit encoding. */
#define RN field(code, 19, 16)
#define RT field(code, 15, 12)
#define RD field(code, 11, 8)
#define RM field(code, 3, 0)

static inline uint32_t literal_base(const Insn *in) { return (in->address + 4) & ~3u; }

static inline void set_operation(Insn *in, Op op, unsigned d, unsigned n, unsigned m) {
    in->op = op, in->d = d, in->n = n, in->m = m;
}

static inline void set_immediate(Insn *in, Op op, unsigned d, unsigned n, uint32_t imm) {
    set_operation(in, op, d, n, NONE), in->imm = imm;
}

static inline void set_shift(Insn *in, Shift type, unsigned amount) {
    in->shift_type = type == ROR && !amount ? RRX : type;
    in->shift = amount || type == LSL ? amount : type == ROR ? 1 : 32;
}

static inline void set_branch(Insn *in, Op op, unsigned condition, uint32_t halfwords) {
    in->op = op, in->condition = condition, in->imm = in->address + 4 + 2 * halfwords;
}

static inline void set_hint(Insn *in, unsigned number) {
    in->op = number == 0 ? OP_NOP : number == 3 ? OP_WFI : OP_HINT, in->imm = number;
}

static inline void add_to_list(Insn *in, unsigned number) { in->list[in->count++] = number; }

/* A base of pc becomes part of the offset. */
static inline void set_access(Insn *in, Op op, unsigned width, unsigned base, uint32_t offset) {
    set_immediate(in, op, NONE, base == PC ? NONE : base, offset + (base == PC ? literal_base(in) : 0));
    in->width = width, in->must_align = op != OP_LOAD && op != OP_STORE;
}

/* Of the registers that are in the list already, over so many words below or above the base. */
static inline void set_multiple(Insn *in, bool loads, unsigned base, unsigned words, bool descends, bool writes_back) {
    if (!in->count || base == PC) return;
    int32_t span = descends ? -4 * words : 4 * words;
    set_access(in, loads ? OP_LOAD_MULTIPLE : OP_STORE_MULTIPLE, 32, base, descends ? span : 0);
    in->writeback = writes_back ? span : 0;
}

/* Gives the length of the list. */
static inline unsigned fill_list(Insn *in, uint64_t registers) {
    for (; registers; registers &= registers - 1) add_to_list(in, __builtin_ctzll(registers));
    return in->count;
}

#endif
