/* Shared by the decoders, which follow chapters A5 and A6 of the ARMv7-M Architecture Reference Manual. */
#ifndef MB_DECODE_H
#define MB_DECODE_H

#include "insn.h"

void decode_narrow(Insn *i, uint32_t code, bool in_it);
void decode_wide(Insn *i, uint32_t code);
void decode_fpu(Insn *i, uint32_t code);
void decode_hint(Insn *i, unsigned hint);

static inline uint32_t field(uint32_t code, unsigned high, unsigned low)
{
    return code >> low & ((2u << (high - low)) - 1);
}
static inline bool flag(uint32_t code, unsigned bit)
{
    return code >> bit & 1;
}
static inline uint32_t sign_extend(uint32_t value, unsigned bits)
{
    return (uint32_t)((int32_t)(value << (32 - bits)) >> (32 - bits));
}
static inline uint32_t literal_base(const Insn *i)
{
    return (i->address + 4) & ~3u;
}

static inline void with_immediate(Insn *i, Op op, unsigned rd, unsigned rn, uint32_t imm)
{
    i->op = op;
    i->rd = rd;
    i->rn = rn;
    i->imm = imm;
}
static inline void with_register(Insn *i, Op op, unsigned rd, unsigned rn, unsigned rm)
{
    i->op = op;
    i->rd = rd;
    i->rn = rn;
    i->rm = rm;
}
static inline void fixed(Insn *i, unsigned cycles)
{
    i->kind = KIND_FIXED;
    i->cycles = cycles;
}

static inline void immediate_shift(Insn *i, Shift shift, unsigned amount)
{
    i->shift = shift;
    i->amount = amount || shift == SHIFT_LSL ? amount : 32;
    if (shift == SHIFT_ROR && !amount)
        i->op = OP_OPAQUE; /* RRX */
}

static inline void direct_branch(Insn *i, uint32_t offset)
{
    i->kind = KIND_BRANCH;
    i->cycles = 2;
    i->jumps = true;
    i->imm = i->address + 4 + offset;
}

/* The address is rn + imm, plus rm << amount if there is an rm. */
static inline void single(Insn *i, bool loads, unsigned bytes, unsigned rt, unsigned rn, uint32_t offset)
{
    i->kind = loads ? KIND_LOAD : KIND_STORE;
    i->loads = loads;
    i->bytes = bytes;
    i->rd = rt;
    i->rn = rn == PC ? NO_REGISTER : rn;
    i->imm = rn == PC ? literal_base(i) + offset : offset;
}

static inline void multiple(Insn *i, bool loads, unsigned rn, uint64_t list, bool down, bool writeback)
{
    int32_t bytes = 4 * __builtin_popcountll(list);
    single(i, loads, bytes, NO_REGISTER, rn, down ? -bytes : 0);
    i->kind = list ? KIND_MULTIPLE : KIND_UNDEFINED;
    i->list = list;
    i->must_align = true;
    if (writeback)
        i->writeback = down ? -bytes : bytes;
}

#endif
