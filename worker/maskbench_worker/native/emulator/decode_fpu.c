/* FPv4-SP, the Cortex-M4's FPU. Double precision and ARMv8's additions are undefined. */
#include "decode.h"

static unsigned s_register(uint32_t code, unsigned low, unsigned extra)
{
    return field(code, low + 3, low) << 1 | flag(code, extra);
}

static void transfer_pair(Insn *i, uint32_t code)
{
    unsigned first = flag(code, 8) ? 2 * field(code, 3, 0) : s_register(code, 0, 5);
    unsigned rt = field(code, 15, 12), rt2 = field(code, 19, 16);
    fixed(i, 2);
    if (first == 31 || (flag(code, 8) && flag(code, 5))) {
        i->kind = KIND_UNDEFINED;
    } else if (flag(code, 20)) {
        with_register(i, OP_MOVE_PAIR, rt, S0 + first, S0 + first + 1);
        i->rd2 = rt2;
        i->fp_reads = 3u << first;
    } else {
        with_register(i, OP_MOVE_PAIR, S0 + first, rt, rt2);
        i->rd2 = S0 + first + 1;
    }
}

static void load_or_store(Insn *i, uint32_t code)
{
    bool doubles = flag(code, 8), up = flag(code, 23), loads = flag(code, 20);
    bool one = flag(code, 24) && !flag(code, 21);
    unsigned first = doubles ? 2 * field(code, 15, 12) + 32 * flag(code, 22) : s_register(code, 12, 22);
    unsigned rn = field(code, 19, 16), imm8 = field(code, 7, 0), words = one ? 1u + doubles : imm8;
    if (first + words > 32 || !words) {
        i->kind = KIND_UNDEFINED;
        return;
    }
    uint64_t list = ((1ull << words) - 1) << first;
    if (one) {
        single(i, loads, 4 * words, doubles ? NO_REGISTER : S0 + first, rn, up ? 4 * imm8 : -4 * imm8);
        if (doubles) {
            i->kind = KIND_MULTIPLE;
            i->list = list << S0;
        }
    } else {
        multiple(i, loads, rn, list << S0, !up, flag(code, 21));
    }
    i->must_align = true;
    if (!loads)
        i->fp_reads = list;
}

static void transfer(Insn *i, uint32_t code)
{
    unsigned rt = field(code, 15, 12), opcode = field(code, 23, 21);
    unsigned s = flag(code, 8) ? 2 * field(code, 19, 16) + flag(code, 21) : s_register(code, 16, 7);
    if (opcode == 7 && !flag(code, 8)) { /* VMRS, VMSR */
        if (flag(code, 20) && rt == PC)
            i->sets_flags = true;
        else if (flag(code, 20))
            i->rd = rt;
    } else if (opcode > flag(code, 8) || field(code, 6, 5) || (flag(code, 8) && flag(code, 7))) {
        i->kind = KIND_UNDEFINED;
    } else if (flag(code, 20)) {
        with_register(i, OP_ADD, rt, NO_REGISTER, S0 + s);
        i->fp_reads = 1u << s;
    } else {
        with_register(i, OP_ADD, S0 + s, NO_REGISTER, rt);
    }
}

static void data_processing(Insn *i, uint32_t code)
{
    /* VMLA, VNMLA, VMUL, VADD, VDIV, VFNMA, VFMA, and the operations of one operand. */
    static const uint8_t cycles[8] = {3, 3, 1, 1, 14, 3, 3, 1};
    unsigned opcode = flag(code, 23) << 2 | field(code, 21, 20), unary = field(code, 19, 16);
    unsigned sd = s_register(code, 12, 22), sn = s_register(code, 16, 7), sm = s_register(code, 0, 5);
    fixed(i, cycles[opcode]);
    i->rd = S0 + sd;
    if (opcode != 7) {
        i->fp_reads = 1u << sn | 1u << sm | (uint32_t)(i->cycles == 3) << sd;
        i->fp_arithmetic = true;
    } else if (flag(code, 6)) {
        bool compares = unary == 4 || unary == 5, in_place = unary >= 10 && unary & 2;
        bool root = unary == 1 && flag(code, 7);
        i->fp_reads = (uint32_t)(compares || in_place) << sd | (uint32_t)(unary != 5 && !in_place) << sm;
        i->fp_arithmetic = root || (unary > 1 && !compares);
        if (root)
            i->cycles = 14;
        if (compares)
            i->rd = NO_REGISTER;
        if (unary == 0 && !flag(code, 7))
            with_register(i, OP_ADD, S0 + sd, NO_REGISTER, S0 + sm);
        if (unary == 6 || unary == 7 || unary == 9)
            i->kind = KIND_UNDEFINED;
    }
    if (flag(code, 8))
        i->kind = KIND_UNDEFINED;
}

void decode_fpu(Insn *i, uint32_t code)
{
    i->uses_fpu = true;
    if (flag(code, 28) || field(code, 11, 9) != 5 || field(code, 25, 24) == 3)
        i->kind = KIND_UNDEFINED;
    else if (field(code, 25, 21) == 2)
        transfer_pair(i, code);
    else if (!flag(code, 25) && flag(code, 24) == flag(code, 23) && (flag(code, 21) || !flag(code, 24)))
        i->kind = KIND_UNDEFINED;
    else if (!flag(code, 25))
        load_or_store(i, code);
    else if (flag(code, 4))
        transfer(i, code);
    else
        data_processing(i, code);
}
