/* The 32-bit encodings (ARMv7-M Architecture Reference Manual, A5.3 and A6). Of the FPU, only moves,
 * loads and stores. The emulator has already run the code, so unpredictable encodings are not sought. */
#include "insn.h"

#define BIT(number) field(code, number, 1)
#define RN field(code, 16, 4)
#define RT field(code, 12, 4)
#define RD field(code, 8, 4)
#define RM field(code, 0, 4)
#define SHIFT_AMOUNT (field(code, 12, 3) << 2 | field(code, 6, 2))
#define IMM12 (BIT(26) << 11 | field(code, 12, 3) << 8 | (code & 255))

static unsigned unless_pc(unsigned number) { return number == PC ? NONE : number; }

static void data_processing(Insn *in, uint32_t code, unsigned m) {
    static const uint8_t ops[16] = {OP_AND, OP_BIC, OP_ORR, OP_ORN, OP_EOR, [8] = OP_ADD, [10] = OP_ADC, OP_SBC, [13] = OP_SUB, OP_RSB};
    set_operation(in, ops[field(code, 21, 4)], unless_pc(RD), unless_pc(RN), m);
    in->flags = BIT(20) ? SETS_FLAGS : KEEPS_FLAGS;
}

static void shifted_register(Insn *in, uint32_t code) {
    data_processing(in, code, RM);
    set_shift(in, field(code, 4, 2), SHIFT_AMOUNT);
    if (field(code, 21, 4) == 6) in->op = BIT(5) ? OP_PKHTB : OP_PKHBT;
}

static void modified_immediate(Insn *in, uint32_t code) {
    static const uint32_t patterns[4] = {1, 0x00010001, 0x01000100, 0x01010101};
    data_processing(in, code, NONE);
    in->imm_sets_carry = IMM12 >= 0x400;
    in->imm = in->imm_sets_carry ? rotate_right(0x80 | (code & 127), IMM12 >> 7) : (code & 255) * patterns[IMM12 >> 8];
}

static void plain_immediate(Insn *in, uint32_t code, uint32_t pc) {
    unsigned which = field(code, 20, 5), top = field(code, 0, 5);
    switch (which) {
    case 0: case 10:
        set_operation(in, which ? OP_SUB : OP_ADD, RD, RN, NONE), in->imm = IMM12;
        if (RN == PC) set_operation(in, OP_ORR, RD, NONE, NONE), in->imm = ((pc + 4) & ~3u) + (which ? -IMM12 : IMM12);
        break;
    case 4: set_operation(in, OP_ORR, RD, NONE, NONE), in->imm = RN << 12 | IMM12; break;
    case 12: set_operation(in, OP_MOVT, RD, RD, NONE), in->imm = (RN << 12 | IMM12) << 16; break;
    case 16: case 18: case 24: case 26:
        set_operation(in, BIT(21) && !SHIFT_AMOUNT ? OP_SATURATE16 : OP_SATURATE, RD, NONE, RN);
        if (in->op == OP_SATURATE) set_shift(in, BIT(21) ? ASR : LSL, SHIFT_AMOUNT);
        in->is_signed = !BIT(23), in->imm = (1u << top) - 1;
        break;
    case 20: case 28:
        set_operation(in, which == 20 ? OP_SBFX : OP_UBFX, RD, RN, NONE), in->form = SHIFT_AMOUNT, in->imm = top + 1;
        break;
    case 22:
        set_operation(in, OP_BFI, RD, unless_pc(RN), RD), in->form = SHIFT_AMOUNT;
        in->imm = UINT32_MAX >> (31 - top) & UINT32_MAX << SHIFT_AMOUNT;
        break;
    }
}

static void branch_or_control(Insn *in, uint32_t code, uint32_t pc) {
    uint32_t sign = BIT(26), low = field(code, 0, 11);
    if (BIT(12)) {
        uint32_t offset = sign << 23 | (BIT(13) == sign) << 22 | (BIT(11) == sign) << 21 | field(code, 16, 10) << 11 | low;
        in->op = BIT(14) ? OP_CALL : OP_BRANCH, in->imm = pc + 4 + 2 * sign_extend(offset, 24);
    } else if (!BIT(14) && field(code, 22, 4) < ALWAYS) {
        uint32_t offset = sign << 19 | BIT(11) << 18 | BIT(13) << 17 | field(code, 16, 6) << 11 | low;
        in->op = OP_BRANCH, in->condition = field(code, 22, 4), in->imm = pc + 4 + 2 * sign_extend(offset, 20);
    } else if (code == 0xF3AF8000 || code >> 8 == 0xF3BF8F) { /* NOP, and the barriers */
        in->op = OP_NOP;
    }
}

static void dual_or_table(Insn *in, uint32_t code, uint32_t pc) {
    if (BIT(24) || BIT(21)) {
        int32_t offset = BIT(23) ? 4 * (code & 255) : -4 * (code & 255);
        set_access(in, BIT(20), 4, RN, BIT(24) ? offset : 0, pc);
        in->writeback = BIT(21) ? offset : 0;
        add_to_list(in, RT), add_to_list(in, RD);
    } else if ((code & 0xFFF0FFE0) == 0xE8D0F000) {
        set_operation(in, OP_TABLE_BRANCH, NONE, RN, RM), in->shift = BIT(4), in->bytes = 1 + BIT(4);
    }
}

static void single_access(Insn *in, uint32_t code, uint32_t pc) {
    unsigned bytes = 1u << field(code, 21, 2);
    if (bytes > 4) return;
    if (BIT(23) || RN == PC) {
        set_access(in, BIT(20), bytes, RN, BIT(23) ? code & 0xFFF : -(code & 0xFFF), pc);
    } else if (BIT(11)) {
        int32_t offset = BIT(9) ? code & 255 : -(code & 255);
        set_access(in, BIT(20), bytes, RN, BIT(10) ? offset : 0, pc);
        in->writeback = BIT(8) ? offset : 0;
    } else {
        set_access(in, BIT(20), bytes, RN, 0, pc);
        in->m = RM, in->shift = field(code, 4, 2);
    }
    in->is_signed = BIT(24);
    add_to_list(in, RT);
    if (RT == PC && bytes < 4) in->op = OP_NOP; /* a preload */
}

static void register_operation(Insn *in, uint32_t code) {
    static const uint8_t others[16] = {OP_QADD, OP_QADD, OP_QADD, OP_QADD, OP_REV, OP_REV16, OP_RBIT, OP_REVSH, OP_SEL, [12] = OP_CLZ};
    if (!BIT(23) && !BIT(7)) {
        set_operation(in, OP_SHIFT, RD, RN, RM), in->form = field(code, 21, 2), in->flags = BIT(20);
    } else if (!BIT(23)) {
        set_operation(in, OP_EXTEND, RD, unless_pc(RN), RM), in->form = field(code, 20, 3);
        if (field(code, 4, 2)) set_shift(in, ROR, 8 * field(code, 4, 2));
    } else if (!BIT(7)) {
        set_operation(in, OP_PARALLEL, RD, RN, RM);
        in->form = field(code, 20, 3), in->imm = field(code, 4, 2), in->is_signed = !BIT(6);
    } else {
        Op op = others[field(code, 20, 2) << 2 | field(code, 4, 2)];
        set_operation(in, op, RD, op == OP_QADD || op == OP_SEL ? RN : NONE, RM), in->form = field(code, 4, 2);
    }
}

static void multiply(Insn *in, uint32_t code) {
    static const uint8_t ops[8] = {OP_MLA, OP_SMLAXY, OP_SMLAD, OP_SMLAW, OP_SMLSD, OP_SMMLA, OP_SMMLS, OP_USADA8};
    set_operation(in, ops[field(code, 20, 3)], RD, RN, RM);
    in->a = unless_pc(RT), in->form = field(code, 4, 2);
    if (in->op == OP_MLA && BIT(4)) in->op = OP_MLS;
}

static void long_multiply_or_divide(Insn *in, uint32_t code) {
    unsigned which = field(code, 20, 3), form = field(code, 4, 4);
    if (which == 1 || which == 3) return set_operation(in, which == 1 ? OP_SDIV : OP_UDIV, RD, RN, RM);
    Op op = which == 5 ? OP_SMLSD : which & 2 ? (form ? OP_UMAAL : OP_UMLAL) : form >= 12 ? OP_SMLAD : form ? OP_SMLAXY : OP_SMLAL;
    set_operation(in, op, RT, RN, RM);
    in->d2 = RD, in->form = form & 3;
    if (which >= 4) in->a = RT, in->a2 = RD;
}

static void floating_point(Insn *in, uint32_t code, uint32_t pc) {
    bool doubles = BIT(8);
    unsigned d = S0 + (RT << 1 | (BIT(22) && !doubles)), m = S0 + (RM << 1 | (BIT(5) && !doubles)), words = code & 255;
    if (field(code, 9, 3) != 5) return;
    if ((code & 0xFFE00F7F) == 0xEE000A10 || (code & 0xFFC00FFF) == 0xEE000B10) {
        unsigned single = S0 + (RN << 1 | BIT(doubles ? 21 : 7));
        set_operation(in, OP_ORR, BIT(20) ? RT : single, NONE, BIT(20) ? single : RT);
    } else if ((code & 0xFFBF0FD0) == 0xEEB00A40) {
        set_operation(in, OP_ORR, d, NONE, m);
    } else if ((code & 0xFFE000D0) == 0xEC400010 && m + 1 < REGISTERS) {
        if (BIT(20)) set_operation(in, OP_MOVE_TWO, RT, m, m + 1), in->d2 = RN;
        else set_operation(in, OP_MOVE_TWO, m, RT, RN), in->d2 = m + 1;
    } else if ((code & 0xFF200000) == 0xED000000) {
        set_access(in, BIT(20), 4, RN, BIT(23) ? 4 * words : -4 * words, pc);
        add_to_list(in, d);
        if (doubles) add_to_list(in, d + 1);
    } else if (!BIT(25) && BIT(24) != BIT(23) && d + words <= REGISTERS) {
        set_multiple(in, BIT(20), RN, ((1ull << words) - 1) << d, BIT(24), BIT(21));
    }
}

void decode_wide(Insn *in, uint32_t code, uint32_t pc) {
    switch (code >> 25) {
    case 0xE8 >> 1:
        if (BIT(22)) dual_or_table(in, code, pc);
        else if (BIT(24) != BIT(23)) set_multiple(in, BIT(20), RN, code & 0xFFFF, BIT(24), BIT(21));
        break;
    case 0xEA >> 1: shifted_register(in, code); break;
    case 0xEC >> 1: case 0xEE >> 1: floating_point(in, code, pc); break;
    case 0xF0 >> 1: case 0xF2 >> 1: case 0xF4 >> 1: case 0xF6 >> 1:
        if (BIT(15)) branch_or_control(in, code, pc);
        else if (BIT(25)) plain_immediate(in, code, pc);
        else modified_immediate(in, code);
        break;
    case 0xF8 >> 1: single_access(in, code, pc); break;
    case 0xFA >> 1:
        if (!BIT(24)) register_operation(in, code);
        else if (BIT(23)) long_multiply_or_divide(in, code);
        else multiply(in, code);
        break;
    }
}
