/* The 16-bit encodings (ARMv7-M Architecture Reference Manual, A5.2). */
#include "insn.h"

static void with_immediate(Insn *in, Op op, unsigned d, unsigned n, uint32_t imm) {
    set_operation(in, op, d, n, NONE);
    in->imm = imm;
}

static void shift_add_move(Insn *in, uint32_t code) {
    unsigned low = field(code, 0, 3), middle = field(code, 3, 3), third = field(code, 6, 3), high = field(code, 8, 3);
    in->flags = SETS_FLAGS_OUTSIDE_IT;
    switch (field(code, 11, 3)) {
    case 3:
        if (code & 0x400) with_immediate(in, code & 0x200 ? OP_SUB : OP_ADD, low, middle, third);
        else set_operation(in, code & 0x200 ? OP_SUB : OP_ADD, low, middle, third);
        break;
    case 4: with_immediate(in, OP_ORR, high, NONE, code & 255); break;
    case 5: with_immediate(in, OP_SUB, NONE, high, code & 255), in->flags = SETS_FLAGS; break;
    case 6: with_immediate(in, OP_ADD, high, high, code & 255); break;
    case 7: with_immediate(in, OP_SUB, high, high, code & 255); break;
    default: set_operation(in, OP_ORR, low, NONE, middle), set_shift(in, field(code, 11, 2), field(code, 6, 5));
    }
}

static void data_processing(Insn *in, uint32_t code) {
    static const uint8_t ops[16] = {OP_AND, OP_EOR, OP_SHIFT, OP_SHIFT, OP_SHIFT, OP_ADC, OP_SBC, OP_SHIFT,
                                    OP_AND, OP_RSB, OP_SUB,   OP_ADD,   OP_ORR,   OP_MLA, OP_BIC, OP_ORN};
    unsigned which = field(code, 6, 4), dn = field(code, 0, 3), m = field(code, 3, 3);
    set_operation(in, ops[which], dn, dn, m);
    in->flags = SETS_FLAGS_OUTSIDE_IT;
    if (in->op == OP_SHIFT) in->form = which == 7 ? ROR : which - 2;
    if (which == 8 || which == 10 || which == 11) in->d = NONE, in->flags = SETS_FLAGS;
    if (in->op == OP_RSB) in->n = m, in->m = NONE;
    if (in->op == OP_MLA) in->n = m, in->m = dn;
    if (in->op == OP_ORN) in->n = NONE;
}

static void high_registers(Insn *in, uint32_t code) {
    unsigned dn = field(code, 0, 3) | field(code, 7, 1) << 3, m = field(code, 3, 4);
    switch (field(code, 8, 2)) {
    case 0: set_operation(in, OP_ADD, dn, dn, m); break;
    case 1: set_operation(in, OP_SUB, NONE, dn, m), in->flags = SETS_FLAGS; break;
    case 2: set_operation(in, OP_ORR, dn, NONE, m); break;
    case 3: set_operation(in, code & 0x80 ? OP_CALL : OP_BRANCH, NONE, NONE, m); break;
    }
}

static void single_access(Insn *in, uint32_t code, uint32_t pc) {
    static const uint8_t bytes_of[8] = {4, 2, 1, 1, 4, 2, 1, 2};
    unsigned group = code >> 12, base = field(code, 3, 3), which = field(code, 9, 3);
    bool by_word_offset = group == 4 || group == 9;
    if (by_word_offset) {
        set_access(in, code & 0x800, 4, group == 4 ? PC : SP, 4 * (code & 255), pc);
    } else if (group == 5) {
        set_access(in, which >= 3, bytes_of[which], base, 0, pc);
        in->m = field(code, 6, 3), in->is_signed = which == 3 || which == 7;
    } else {
        unsigned bytes = group == 6 ? 4 : group == 7 ? 1 : 2;
        set_access(in, code & 0x800, bytes, base, bytes * field(code, 6, 5), pc);
    }
    add_to_list(in, field(code, by_word_offset ? 8 : 0, 3));
}

static void miscellaneous(Insn *in, uint32_t code, uint32_t pc) {
    static const uint8_t reversals[4] = {OP_REV, OP_REV16, OP_UNKNOWN, OP_REVSH}, extensions[4] = {0, 4, 1, 5};
    unsigned low = field(code, 0, 3), middle = field(code, 3, 3);
    switch (field(code, 8, 4)) {
    case 0: with_immediate(in, code & 0x80 ? OP_SUB : OP_ADD, SP, SP, 4 * (code & 127)); break;
    case 1: case 3: case 9: case 11:
        with_immediate(in, OP_BRANCH, NONE, low, pc + 4 + (field(code, 9, 1) << 6 | field(code, 3, 5) << 1));
        in->condition = code & 0x800 ? IF_NONZERO : IF_ZERO;
        break;
    case 2: set_operation(in, OP_EXTEND, low, NONE, middle), in->form = extensions[field(code, 6, 2)]; break;
    case 4: case 5: set_multiple(in, false, SP, (code & 255) | field(code, 8, 1) << LR, true, true); break;
    case 12: case 13: set_multiple(in, true, SP, (code & 255) | field(code, 8, 1) << PC, false, true); break;
    case 6: in->op = field(code, 5, 3) == 3 ? OP_NOP : OP_UNKNOWN; break; /* CPS: nothing interrupts */
    case 10: set_operation(in, reversals[field(code, 6, 2)], low, NONE, middle); break;
    case 15: in->op = code & 15 ? OP_IT : code & 0xF0 ? OP_UNKNOWN : OP_NOP, in->imm = code & 255; break;
    }
}

void decode_narrow(Insn *in, uint32_t code, uint32_t pc) {
    unsigned high = field(code, 8, 3), byte = code & 255;
    if (code < 0x4000) shift_add_move(in, code);
    else if (code < 0x4400) data_processing(in, code);
    else if (code < 0x4800) high_registers(in, code);
    else if (code < 0xA000) single_access(in, code, pc);
    else if (code < 0xA800) with_immediate(in, OP_ORR, high, NONE, ((pc + 4) & ~3u) + 4 * byte);
    else if (code < 0xB000) with_immediate(in, OP_ADD, high, SP, 4 * byte);
    else if (code < 0xC000) miscellaneous(in, code, pc);
    else if (code < 0xD000) set_multiple(in, code & 0x800, high, byte, false, !(code & 0x800 && byte >> high & 1));
    else if (code < 0xDE00) in->op = OP_BRANCH, in->condition = field(code, 8, 4), in->imm = pc + 4 + 2 * sign_extend(byte, 8);
    else if (code >= 0xE000) in->op = OP_BRANCH, in->imm = pc + 4 + 2 * sign_extend(code, 11);
}
