/* The 32-bit integer encodings (ARMv7-M Architecture Reference Manual, A5.3). */
#include "decode.h"

#define IMM5 (field(code, 14, 12) << 2 | field(code, 7, 6))
#define IMM8 field(code, 7, 0)
#define IMM12 (BIT(26) << 11 | field(code, 14, 12) << 8 | IMM8)

static unsigned unless_pc(unsigned number) { return number == PC ? NONE : number; }

static void data_processing(Insn *in, uint32_t code, unsigned m) {
    static const uint8_t ops[16] = {OP_AND, OP_BIC, OP_ORR, OP_ORN, OP_EOR, 0,      0,      0,
                                    OP_ADD, 0,      OP_ADC, OP_SBC, 0,      OP_SUB, OP_RSB, 0};
    set_operation(in, ops[field(code, 24, 21)], unless_pc(RD), unless_pc(RN), m);
    in->flags = BIT(20) ? SETS_FLAGS : KEEPS_FLAGS;
}

static void shifted_register(Insn *in, uint32_t code) {
    data_processing(in, code, RM);
    set_shift(in, field(code, 5, 4), IMM5);
    if (field(code, 24, 20) == 12 && !BIT(4)) in->op = BIT(5) ? OP_PKHTB : OP_PKHBT;
}

static void modified_immediate(Insn *in, uint32_t code) {
    static const uint32_t patterns[4] = {1, 0x00010001, 0x01000100, 0x01010101};
    data_processing(in, code, NONE);
    in->imm_sets_carry = IMM12 >= 0x400;
    in->imm = in->imm_sets_carry ? rotate_right(0x80 | IMM8, IMM12 >> 7) : IMM8 * patterns[IMM12 >> 8];
}

static void plain_immediate(Insn *in, uint32_t code) {
    unsigned which = field(code, 24, 20), top = field(code, 4, 0);
    if (which == 0 || which == 10) {
        if (RN == PC) set_immediate(in, OP_ORR, RD, NONE, literal_base(in) + (which ? -IMM12 : IMM12));
        else set_immediate(in, which ? OP_SUB : OP_ADD, RD, RN, IMM12);
    } else if (which == 4) {
        set_immediate(in, OP_ORR, RD, NONE, RN << 12 | IMM12);
    } else if (which == 12) {
        set_immediate(in, OP_PKHBT, RD, RD, (RN << 12 | IMM12) << 16);
    } else if (which == 16 || which == 18 || which == 24 || which == 26) {
        set_operation(in, BIT(21) && !IMM5 ? OP_SATURATE16 : OP_SATURATE, RD, NONE, RN);
        if (in->op == OP_SATURATE) set_shift(in, BIT(21) ? ASR : LSL, IMM5);
        in->is_signed = !BIT(23), in->imm = (1u << top) - 1;
    } else if (which == 20 || which == 28) {
        set_operation(in, OP_EXTRACT, RD, RN, NONE), in->lowest = IMM5, in->width = top + 1, in->is_signed = !BIT(23);
    } else if (which == 22 && top >= IMM5) {
        set_operation(in, OP_INSERT, RD, unless_pc(RN), RD), in->lowest = IMM5, in->width = top + 1 - IMM5;
    }
}

static void control(Insn *in, uint32_t code) {
    static const uint8_t barriers[16] = {[2] = OP_CLREX, [4] = OP_DSB, OP_DMB, OP_ISB};
    unsigned which = field(code, 26, 20);
    if (which >> 1 == 0x1C) {
        set_immediate(in, OP_MSR, NONE, RN, IMM8), in->mask = field(code, 11, 10);
        in->flags = IMM8 < 4 && BIT(11) ? SETS_FLAGS : KEEPS_FLAGS; /* the four views that include APSR */
    } else if (which == 0x3A && !field(code, 10, 8)) {
        set_hint(in, IMM8);
    } else if (which == 0x3B) {
        in->op = barriers[field(code, 7, 4)];
    } else if (which >> 1 == 0x1F) {
        set_immediate(in, OP_MRS, RD, NONE, IMM8);
    }
}

static void branch_or_control(Insn *in, uint32_t code) {
    uint32_t sign = BIT(26), low = field(code, 10, 0), condition = field(code, 25, 22);
    if (BIT(12)) {
        uint32_t high = sign << 12 | (BIT(13) == sign) << 11 | (BIT(11) == sign) << 10 | field(code, 25, 16);
        set_branch(in, BIT(14) ? OP_CALL : OP_BRANCH, ALWAYS, sign_extend(high << 11 | low, 24));
    } else if (!BIT(14) && condition < ALWAYS) {
        uint32_t high = sign << 8 | BIT(11) << 7 | BIT(13) << 6 | field(code, 21, 16);
        set_branch(in, OP_BRANCH, condition, sign_extend(high << 11 | low, 20));
    } else if (!BIT(14)) {
        control(in, code);
    }
}

/* The gaps hold ARMv8's SG, TT, acquire and release. */
static void dual_exclusive_or_table(Insn *in, uint32_t code) {
    unsigned which = field(code, 7, 4);
    if (BIT(24) || BIT(21)) {
        if (RN == PC && BIT(21)) return;
        int32_t offset = BIT(23) ? 4 * IMM8 : -4 * IMM8;
        set_access(in, BIT(20) ? OP_LOAD_MULTIPLE : OP_STORE_MULTIPLE, 32, RN, BIT(24) ? offset : 0);
        in->writeback = BIT(21) ? offset : 0;
        add_to_list(in, RT), add_to_list(in, RD);
    } else if (BIT(23) && BIT(20) && which < 2) {
        set_operation(in, OP_TABLE_BRANCH, NONE, RN, RM), in->shift = which, in->width = 8 << which;
    } else if (RT != PC && (!BIT(23) || which == 4 || which == 5)) {
        Op op = BIT(20) ? OP_LOAD_EXCLUSIVE : OP_STORE_EXCLUSIVE;
        set_access(in, op, BIT(23) ? 8 << BIT(4) : 32, RN, BIT(23) ? 0 : 4 * IMM8);
        add_to_list(in, RT);
        if (op == OP_STORE_EXCLUSIVE) in->d = BIT(23) ? RM : RD;
    }
}

static void single_access(Insn *in, uint32_t code) {
    Op op = BIT(20) ? OP_LOAD : OP_STORE;
    unsigned width = 8u << field(code, 22, 21);
    bool has_imm12 = BIT(23) || RN == PC, has_imm8 = BIT(11) && (BIT(10) || BIT(8));
    if (width > (BIT(24) ? 16 : 32) || (op == OP_STORE && (BIT(24) || RN == PC))) return;
    if (!has_imm12 && !has_imm8 && field(code, 11, 6)) return;
    if (op == OP_LOAD && RT == PC && width < 32) return set_hint(in, 0); /* a preload */
    if (has_imm12) {
        set_access(in, op, width, RN, BIT(23) ? field(code, 11, 0) : -field(code, 11, 0));
    } else if (has_imm8) {
        int32_t offset = BIT(9) ? IMM8 : -IMM8;
        set_access(in, op, width, RN, BIT(10) ? offset : 0), in->writeback = BIT(8) ? offset : 0;
    } else {
        set_access(in, op, width, RN, 0), in->m = RM, in->shift = field(code, 5, 4);
    }
    in->is_signed = BIT(24);
    add_to_list(in, RT);
}

static void register_operation(Insn *in, uint32_t code) {
    static const uint8_t others[4][4] = {
        {OP_QADD, OP_QDADD, OP_QSUB, OP_QDSUB}, {OP_REV, OP_REV16, OP_RBIT, OP_REVSH}, {OP_SEL}, {OP_CLZ}};
    unsigned kind = field(code, 21, 20), form = field(code, 5, 4);
    if (RT != PC) return;
    if (!BIT(23) && !field(code, 7, 4)) {
        set_operation(in, OP_SHIFT, RD, RN, RM), in->shift_type = field(code, 22, 21);
        in->flags = BIT(20) ? SETS_FLAGS : KEEPS_FLAGS;
    } else if (!BIT(23) && BIT(7) && field(code, 22, 21) != 3) {
        set_operation(in, BIT(21) ? OP_EXTEND16 : OP_EXTEND, RD, unless_pc(RN), RM);
        in->width = field(code, 22, 21) ? 8 : 16, in->is_signed = !BIT(20);
        if (form) set_shift(in, ROR, 8 * form);
    } else if (BIT(23) && !BIT(7) && kind != 3 && form != 3) {
        set_operation(in, BIT(22) ? OP_PARALLEL_SUB : OP_PARALLEL_ADD, RD, RN, RM);
        in->width = kind ? 16 : 8, in->swaps_m = BIT(21), in->overflow = form, in->is_signed = !BIT(6);
    } else if (field(code, 23, 22) == 2 && field(code, 7, 6) == 2) {
        set_operation(in, others[kind][form], RD, BIT(20) ? NONE : RN, RM);
    }
}

static void multiply(Insn *in, uint32_t code) {
    static const uint8_t ops[8] = {OP_MLA, OP_SMLAXY, OP_SMLAD, OP_SMLAW, OP_SMLSD, OP_SMMLA, OP_SMMLS, OP_USADA8};
    static const uint8_t forms[8] = {2, 4, 2, 2, 2, 2, 2, 1};
    unsigned which = field(code, 22, 20);
    if (field(code, 7, 4) >= forms[which]) return;
    set_operation(in, ops[which], RD, RN, RM), in->a = unless_pc(RT);
    if (in->op == OP_MLA) in->op = BIT(4) ? OP_MLS : OP_MLA;
    else if (in->op == OP_SMMLA || in->op == OP_SMMLS) in->rounds = BIT(4);
    else in->swaps_n = BIT(5), in->swaps_m = BIT(4);
}

static void long_multiply_or_divide(Insn *in, uint32_t code) {
    Op op;
    switch (field(code, 22, 20) << 4 | field(code, 7, 4)) {
    case 0x1F:
    case 0x3F: set_operation(in, OP_DIVIDE, RD, RN, RM), in->is_signed = !BIT(21); return;
    case 0x00:
    case 0x40: op = OP_SMLAL; break;
    case 0x20:
    case 0x60: op = OP_UMLAL; break;
    case 0x66: op = OP_UMAAL; break;
    case 0x48 ... 0x4B: op = OP_SMLAXY, in->swaps_n = BIT(5), in->swaps_m = BIT(4); break;
    case 0x4C ... 0x4D: op = OP_SMLAD, in->swaps_m = BIT(4); break;
    case 0x5C ... 0x5D: op = OP_SMLSD, in->swaps_m = BIT(4); break;
    default: return;
    }
    set_operation(in, op, RT, RN, RM), in->d2 = RD;
    if (BIT(22)) in->a = RT, in->a2 = RD;
}

void decode_wide(Insn *in, uint32_t code) {
    switch (field(code, 31, 24)) {
    case 0xE8 ... 0xE9:
        if (BIT(22)) dual_exclusive_or_table(in, code);
        else if (BIT(24) != BIT(23)) set_multiple(in, BIT(20), RN, fill_list(in, field(code, 15, 0)), BIT(24), BIT(21));
        break;
    case 0xEA ... 0xEB: shifted_register(in, code); break;
    case 0xEC ... 0xEE: decode_fpu(in, code); break;
    case 0xF0 ... 0xF7:
        if (BIT(15)) branch_or_control(in, code);
        else if (BIT(25)) plain_immediate(in, code);
        else modified_immediate(in, code);
        break;
    case 0xF8 ... 0xF9: single_access(in, code); break;
    case 0xFA: register_operation(in, code); break;
    case 0xFB:
        if (BIT(23)) long_multiply_or_divide(in, code);
        else multiply(in, code);
    }
}
