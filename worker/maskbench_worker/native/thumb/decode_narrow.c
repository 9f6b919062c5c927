/* The 16-bit encodings (ARMv7-M Architecture Reference Manual, A5.2). */
#include "decode.h"

#define LOW field(code, 2, 0)
#define MIDDLE field(code, 5, 3)
#define THIRD field(code, 8, 6)
#define HIGH field(code, 10, 8)
#define IMM5 field(code, 10, 6)
#define IMM8 field(code, 7, 0)

static void shift_add_move(Insn *in, uint32_t code) {
    in->flags = SETS_FLAGS_OUTSIDE_IT;
    switch (field(code, 13, 11)) {
    case 3:
        if (BIT(10)) set_immediate(in, BIT(9) ? OP_SUB : OP_ADD, LOW, MIDDLE, THIRD);
        else set_operation(in, BIT(9) ? OP_SUB : OP_ADD, LOW, MIDDLE, THIRD);
        break;
    case 4: set_immediate(in, OP_ORR, HIGH, NONE, IMM8); break;
    case 5: set_immediate(in, OP_SUB, NONE, HIGH, IMM8), in->flags = SETS_FLAGS; break;
    case 6: set_immediate(in, OP_ADD, HIGH, HIGH, IMM8); break;
    case 7: set_immediate(in, OP_SUB, HIGH, HIGH, IMM8); break;
    default: set_operation(in, OP_ORR, LOW, NONE, MIDDLE), set_shift(in, field(code, 12, 11), IMM5);
    }
}

static void data_processing(Insn *in, uint32_t code) {
    static const uint8_t ops[16] = {OP_AND, OP_EOR, OP_SHIFT, OP_SHIFT, OP_SHIFT, OP_ADC, OP_SBC, OP_SHIFT,
                                    OP_AND, OP_RSB, OP_SUB,   OP_ADD,   OP_ORR,   OP_MLA, OP_BIC, OP_ORN};
    unsigned which = field(code, 9, 6);
    set_operation(in, ops[which], LOW, LOW, MIDDLE);
    in->flags = SETS_FLAGS_OUTSIDE_IT;
    if (in->op == OP_SHIFT) in->shift_type = which == 7 ? ROR : which - 2;
    if (which == 8 || which == 10 || which == 11) in->d = NONE, in->flags = SETS_FLAGS; /* TST, CMP, CMN */
    if (in->op == OP_RSB) in->n = MIDDLE, in->m = NONE;
    if (in->op == OP_MLA) in->n = MIDDLE, in->m = LOW;
    if (in->op == OP_ORN) in->n = NONE;
}

static void high_registers(Insn *in, uint32_t code) {
    unsigned dn = BIT(7) << 3 | LOW, m = field(code, 6, 3);
    switch (field(code, 9, 8)) {
    case 0: set_operation(in, OP_ADD, dn, dn, m); break;
    case 1: set_operation(in, OP_SUB, NONE, dn, m), in->flags = SETS_FLAGS; break;
    case 2: set_operation(in, OP_ORR, dn, NONE, m); break;
    default:
        if (!LOW) set_operation(in, BIT(7) ? OP_CALL : OP_BRANCH, NONE, NONE, m); /* else ARMv8's BXNS */
    }
}

static void single_access(Insn *in, uint32_t code) {
    static const uint8_t widths[8] = {32, 16, 8, 8, 32, 16, 8, 16};
    unsigned group = field(code, 15, 12), which = field(code, 11, 9);
    bool by_word_offset = group == 4 || group == 9;
    if (by_word_offset) {
        set_access(in, BIT(11) ? OP_LOAD : OP_STORE, 32, group == 4 ? PC : SP, 4 * IMM8);
    } else if (group == 5) {
        set_access(in, which >= 3 ? OP_LOAD : OP_STORE, widths[which], MIDDLE, 0);
        in->m = THIRD, in->is_signed = which == 3 || which == 7;
    } else {
        unsigned bytes = group == 6 ? 4 : group == 7 ? 1 : 2;
        set_access(in, BIT(11) ? OP_LOAD : OP_STORE, 8 * bytes, MIDDLE, bytes * IMM5);
    }
    add_to_list(in, by_word_offset ? HIGH : LOW);
}

static void miscellaneous(Insn *in, uint32_t code) {
    static const uint8_t reversals[4] = {OP_REV, OP_REV16, OP_UNDEFINED, OP_REVSH};
    if (BIT(8) && !BIT(10)) {
        set_branch(in, OP_BRANCH, BIT(11) ? IF_NONZERO : IF_ZERO, BIT(9) << 5 | field(code, 7, 3)), in->n = LOW;
        return;
    }
    switch (field(code, 11, 9)) {
    case 0: set_immediate(in, BIT(7) ? OP_SUB : OP_ADD, SP, SP, 4 * field(code, 6, 0)); break;
    case 1:
        set_operation(in, OP_EXTEND, LOW, NONE, MIDDLE), in->width = BIT(6) ? 8 : 16, in->is_signed = !BIT(7);
        break;
    case 2: set_multiple(in, false, SP, fill_list(in, IMM8 | BIT(8) << LR), true, true); break;
    case 3:
        if (field(code, 8, 5) == 3) in->op = OP_CPS, in->imm = BIT(4), in->mask = field(code, 1, 0);
        break;
    case 5: set_operation(in, reversals[field(code, 7, 6)], LOW, NONE, MIDDLE); break;
    case 6: set_multiple(in, true, SP, fill_list(in, IMM8 | BIT(8) << PC), false, true); break;
    case 7:
        if (BIT(8) && !field(code, 3, 0)) set_hint(in, field(code, 7, 4));
        else in->op = BIT(8) ? OP_IT : OP_BKPT, in->imm = IMM8;
    }
}

void decode_narrow(Insn *in, uint32_t code) {
    bool loads_base = BIT(11) && IMM8 >> HIGH & 1;
    if (code < 0x4000) shift_add_move(in, code);
    else if (code < 0x4400) data_processing(in, code);
    else if (code < 0x4800) high_registers(in, code);
    else if (code < 0xA000) single_access(in, code);
    else if (code < 0xA800) set_immediate(in, OP_ORR, HIGH, NONE, literal_base(in) + 4 * IMM8);
    else if (code < 0xB000) set_immediate(in, OP_ADD, HIGH, SP, 4 * IMM8);
    else if (code < 0xC000) miscellaneous(in, code);
    else if (code < 0xD000) set_multiple(in, BIT(11), HIGH, fill_list(in, IMM8), false, !loads_base);
    else if (code < 0xDE00) set_branch(in, OP_BRANCH, field(code, 11, 8), sign_extend(code, 8));
    else if (code < 0xE000) in->op = BIT(8) ? OP_SVC : OP_UNDEFINED, in->imm = IMM8;
    else set_branch(in, OP_BRANCH, ALWAYS, sign_extend(code, 11));
}
