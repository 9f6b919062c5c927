/* FPv4-SP, the Cortex-M4's FPU (ARMv7-M Architecture Reference Manual, A6). Arithmetic in double precision and
 * ARMv8's additions are undefined. */
#include "decode.h"

/* A single register, or the first half of a double, which may lie beyond the last. */
static unsigned fpu_register(uint32_t code, unsigned four_bits, unsigned fifth) {
    return S0 + (four_bits << 1 | fifth << (BIT(8) ? 5 : 0));
}
#define SD fpu_register(code, RT, BIT(22))
#define SN fpu_register(code, RN, BIT(7))
#define SM fpu_register(code, RM, BIT(5))

static void transfer_pair(Insn *in, uint32_t code) {
    if (SM + 2 > REGISTERS || field(code, 7, 6) || !BIT(4)) return;
    if (BIT(20)) set_operation(in, OP_MOVE_TWO, RT, SM, SM + 1), in->d2 = RN;
    else set_operation(in, OP_MOVE_TWO, SM, RT, RN), in->d2 = SM + 1;
}

static void load_or_store(Insn *in, uint32_t code) {
    bool doubles = BIT(8), is_one = BIT(24) && !BIT(21);
    /* An odd number of words for doubles moves the base by one word more than it transfers. */
    unsigned words = field(code, 7, 0), count = is_one ? 1u + doubles : words - (words & doubles);
    if (SD + count > REGISTERS) return;
    fill_list(in, ((1ull << count) - 1) << SD);
    if (is_one) {
        Op op = BIT(20) ? (doubles ? OP_LOAD_MULTIPLE : OP_LOAD) : (doubles ? OP_STORE_MULTIPLE : OP_STORE);
        set_access(in, op, 32, RN, BIT(23) ? 4 * words : -4 * words), in->must_align = true;
    } else if (BIT(24) != BIT(23)) {
        set_multiple(in, BIT(20), RN, words, BIT(24), BIT(21));
    }
}

static void transfer(Insn *in, uint32_t code) {
    unsigned which = field(code, 23, 21), single = SN + which;
    if (which == 7 && !BIT(8)) {
        if (!BIT(20)) set_operation(in, OP_VMSR, NONE, RT, NONE);
        else if (RT == PC) in->op = OP_VMRS, in->flags = SETS_FLAGS;
        else set_operation(in, OP_VMRS, RT, NONE, NONE);
    } else if (which <= BIT(8) && !field(code, 6, 5) && single < REGISTERS) {
        set_operation(in, OP_ORR, BIT(20) ? RT : single, NONE, BIT(20) ? single : RT);
    }
}

static void convert_fixed(Insn *in, uint32_t code) {
    bool to_fixed = BIT(18), is_integer = !BIT(17);
    set_operation(in, to_fixed ? OP_VCVT_TO_FIXED : OP_VCVT_FROM_FIXED, SD, NONE, is_integer ? SM : SD);
    in->width = is_integer || BIT(7) ? 32 : 16;
    if (is_integer) in->is_signed = BIT(to_fixed ? 16 : 7), in->rounds = !to_fixed || !BIT(7);
    else in->is_signed = !BIT(16), in->imm = in->width - (RM << 1 | BIT(5));
}

static void one_operand(Insn *in, uint32_t code) {
    switch (field(code, 19, 16)) {
    case 0: set_operation(in, BIT(7) ? OP_VABS : OP_VMOV, SD, NONE, SM); break;
    case 1: set_operation(in, BIT(7) ? OP_VSQRT : OP_VNEG, SD, NONE, SM); break;
    case 2: set_operation(in, OP_VCVT_FROM_HALF, SD, NONE, SM), in->lowest = 16 * BIT(7); break;
    case 3: set_operation(in, OP_VCVT_TO_HALF, SD, NONE, SM), in->lowest = 16 * BIT(7), in->a = SD; break;
    case 4 ... 5: set_operation(in, BIT(7) ? OP_VCMPE : OP_VCMP, NONE, SD, BIT(16) ? NONE : SM); break;
    case 8:
    case 10 ... 15: convert_fixed(in, code);
    }
}

static void data_processing(Insn *in, uint32_t code) {
    static const uint8_t ops[7][2] = {{OP_VMLA, OP_VMLS}, {OP_VNMLS, OP_VNMLA}, {OP_VMUL, OP_VNMUL}, {OP_VADD, OP_VSUB},
                                      {OP_VDIV},          {OP_VFNMS, OP_VFNMA}, {OP_VFMA, OP_VFMS}};
    unsigned which = BIT(23) << 2 | field(code, 21, 20);
    if (which < 7) {
        set_operation(in, ops[which][BIT(6)], SD, SN, SM);
        if (in->op <= OP_VFMS) in->a = SD;
    } else if (BIT(6)) {
        one_operand(in, code);
    } else {
        uint32_t exponent = (BIT(18) ? 0x7C : 0x80) | field(code, 17, 16);
        set_immediate(in, OP_VCONSTANT, SD, NONE, BIT(19) << 31 | exponent << 23 | RM << 19);
    }
}

void decode_fpu(Insn *in, uint32_t code) {
    if (field(code, 11, 9) != 5) return; /* another coprocessor */
    in->uses_fpu = true;
    if (field(code, 25, 21) == 2) transfer_pair(in, code);
    else if (!BIT(25)) load_or_store(in, code);
    else if (BIT(4)) transfer(in, code);
    else if (!BIT(8)) data_processing(in, code);
}
