/* The 32-bit integer encodings. `code` has the first halfword on top. */
#include "decode.h"

static unsigned first_operand(uint32_t code)
{
    return field(code, 19, 16);
}
static unsigned transferred(uint32_t code)
{
    return field(code, 15, 12);
}
static unsigned destination(uint32_t code)
{
    return field(code, 11, 8);
}
static unsigned unless_pc(unsigned r)
{
    return r == PC ? NO_REGISTER : r;
}
static unsigned imm3_imm2(uint32_t code)
{
    return field(code, 14, 12) << 2 | field(code, 7, 6);
}
static uint32_t imm12(uint32_t code)
{
    return flag(code, 26) << 11 | field(code, 14, 12) << 8 | field(code, 7, 0);
}

static void dual_or_exclusive(Insn *i, uint32_t code)
{
    unsigned rn = first_operand(code), variant = field(code, 7, 4);
    bool indexed = flag(code, 24), up = flag(code, 23), writeback = flag(code, 21), loads = flag(code, 20);
    uint32_t offset = field(code, 7, 0) << 2;
    if (indexed || writeback) {
        if (!up)
            offset = -offset;
        single(i, loads, 8, transferred(code), rn, indexed ? offset : 0);
        i->kind = rn == PC && writeback ? KIND_UNDEFINED : KIND_MULTIPLE; /* ARMv8's SG */
        i->rd2 = destination(code);
        i->must_align = true;
        if (writeback)
            i->writeback = offset;
    } else if (up && loads && variant < 2) { /* TBB, TBH */
        single(i, true, 1 + variant, PC, rn, 0);
        if (rn == PC)
            i->imm = i->address + 4;
        i->rm = field(code, 3, 0);
        i->amount = variant;
    } else if ((up && variant != 4 && variant != 5) || transferred(code) == PC) {
        i->kind = KIND_UNDEFINED; /* ARMv8's acquire, release and TT */
    } else {
        single(i, loads, up ? variant - 3 : 4, transferred(code), rn, up ? 0 : offset);
        i->must_align = true;
        if (!loads) { /* STREX may not store, and answers in a register */
            i->kind = KIND_MULTIPLE;
            i->rd = NO_REGISTER;
            i->writes = register_bit(up ? field(code, 3, 0) : destination(code));
        }
    }
}

static void arithmetic_or_logic(Insn *i, uint32_t code)
{
    static const uint8_t ops[16] = {OP_AND, OP_BIC,       OP_ORR,        OP_ORN,
                                    OP_EOR, [8] = OP_ADD, [13] = OP_SUB, OP_RSB};
    i->op = ops[field(code, 24, 21)];
    i->rd = unless_pc(destination(code));
    i->rn = unless_pc(first_operand(code));
    i->sets_flags = flag(code, 20);
}

static void modified_immediate(Insn *i, uint32_t code)
{
    static const uint32_t repeat[4] = {1, 0x00010001, 0x01000100, 0x01010101};
    uint32_t packed = imm12(code);
    arithmetic_or_logic(i, code);
    if (packed < 0x400) {
        i->imm = (packed & 0xFF) * repeat[packed >> 8];
    } else {
        i->shift = SHIFT_ROR;
        i->amount = packed >> 7;
        i->imm = 0x80 | (packed & 0x7F);
    }
}

static void plain_immediate(Insn *i, uint32_t code)
{
    unsigned opcode = field(code, 24, 20), rd = destination(code), rn = first_operand(code);
    uint32_t imm16 = rn << 12 | imm12(code), offset = opcode ? -imm12(code) : imm12(code);
    switch (opcode) {
    case 0:
    case 10:
        with_immediate(i, OP_ADD, rd, unless_pc(rn), offset + (rn == PC ? literal_base(i) : 0));
        break;
    case 4:
        with_immediate(i, OP_ADD, rd, NO_REGISTER, imm16);
        break;
    case 12:
        with_immediate(i, OP_MOVT, rd, rd, imm16 << 16);
        break;
    case 20:
    case 28:
        with_register(i, OP_EXTRACT, rd, NO_REGISTER, rn);
        i->shift = SHIFT_LSR;
        i->amount = imm3_imm2(code);
        i->width = field(code, 4, 0) + 1;
        i->is_signed = opcode == 20;
        break;
    case 22:
        with_immediate(i, OP_INSERT, rd, unless_pc(rn), 0);
        i->amount = imm3_imm2(code);
        i->width = field(code, 4, 0) + 1 - i->amount;
        if (field(code, 4, 0) < i->amount)
            i->kind = KIND_UNDEFINED;
        break;
    default:
        i->rd = rd; /* saturation */
    }
}

static void control(Insn *i, uint32_t code)
{
    unsigned special = field(code, 7, 0);
    switch (field(code, 26, 21)) {
    case 0x1C: /* MSR */
        fixed(i, 2);
        i->sets_flags = special < 4;
        if (special == 8 || special == 9 || special == 20)
            i->writes = register_bit(SP);
        if (special == 8 || special == 9)
            i->rn = field(code, 19, 16);
        break;
    case 0x1D:
        if (!flag(code, 20)) {
            decode_hint(i, special);
        } else {
            fixed(i, field(code, 7, 4) == 6 ? 3 : 1); /* ISB refills the pipeline */
            i->op = OP_HINT;
        }
        break;
    case 0x1F:
        fixed(i, 2);
        i->rd = destination(code);
        if (special == 8)
            i->rn = SP;
        break; /* MRS */
    default:
        i->kind = KIND_UNDEFINED;
    }
}

static void branch_or_control(Insn *i, uint32_t code)
{
    uint32_t s = flag(code, 26), j1 = flag(code, 13), j2 = flag(code, 11), low = field(code, 10, 0) << 1;
    if (flag(code, 12)) {
        uint32_t high = s << 24 | (j1 == s) << 23 | (j2 == s) << 22 | field(code, 25, 16) << 12;
        direct_branch(i, sign_extend(high | low, 25));
        i->calls = flag(code, 14);
    } else if (flag(code, 14)) {
        i->kind = KIND_UNDEFINED;
    } else if (field(code, 25, 23) != 7) {
        direct_branch(i, sign_extend(s << 20 | j2 << 19 | j1 << 18 | field(code, 21, 16) << 12 | low, 21));
        i->cond = field(code, 25, 22);
    } else {
        control(i, code);
    }
}

static void load_or_store(Insn *i, uint32_t code)
{
    unsigned rn = first_operand(code), rt = transferred(code), bytes = 1u << field(code, 22, 21);
    bool loads = flag(code, 20);
    if (loads && rt == PC && bytes < 4) { /* PLD, PLI */
        i->op = OP_HINT;
    } else if (bytes > 4 || (!loads && (rn == PC || flag(code, 24)))) {
        i->kind = KIND_UNDEFINED;
    } else if (flag(code, 23) || rn == PC) {
        single(i, loads, bytes, rt, rn, flag(code, 23) ? field(code, 11, 0) : -field(code, 11, 0));
    } else if (flag(code, 11)) {
        uint32_t offset = flag(code, 9) ? field(code, 7, 0) : -field(code, 7, 0);
        single(i, loads, bytes, rt, rn, flag(code, 10) ? offset : 0);
        if (flag(code, 8))
            i->writeback = offset;
    } else {
        single(i, loads, bytes, rt, rn, 0);
        i->rm = field(code, 3, 0);
        i->amount = field(code, 5, 4);
    }
    i->is_signed = flag(code, 24);
}

static void register_operation(Insn *i, uint32_t code)
{
    unsigned opcode = field(code, 23, 20), variant = field(code, 7, 4), rm = field(code, 3, 0);
    i->rd = destination(code);
    if (opcode < 8 && variant == 0) {
        with_register(i, OP_SHIFT, i->rd, first_operand(code), rm);
        i->shift = opcode >> 1;
        i->sets_flags = opcode & 1;
    } else if (opcode < 6 && !(opcode & 2) && variant >= 8) {
        with_register(i, OP_EXTRACT, i->rd, NO_REGISTER, rm);
        i->ra = unless_pc(first_operand(code));
        i->shift = SHIFT_ROR;
        i->amount = 8 * (variant & 3);
        i->width = opcode & 4 ? 8 : 16;
        i->is_signed = !(opcode & 1);
    }
}

static void multiply_or_divide(Insn *i, uint32_t code)
{
    unsigned opcode = field(code, 23, 20), variant = field(code, 7, 4);
    with_register(i, OP_OPAQUE, destination(code), first_operand(code), field(code, 3, 0));
    if (opcode == 0) {
        i->op = variant ? OP_MLS : OP_MUL;
        i->ra = unless_pc(transferred(code));
    } else if (opcode >= 8 && variant == 15) {
        i->kind = KIND_DIVIDE;
        i->op = OP_DIVIDE;
        i->is_signed = opcode == 9;
    } else if (opcode >= 8) {
        i->rd2 = transferred(code);
    }
}

void decode_wide(Insn *i, uint32_t code)
{
    unsigned group = field(code, 28, 27);
    if (group == 2) {
        if (flag(code, 15))
            branch_or_control(i, code);
        else if (flag(code, 25))
            plain_immediate(i, code);
        else
            modified_immediate(i, code);
    } else if (flag(code, 26)) {
        decode_fpu(i, code);
    } else if (group == 3) {
        if (!flag(code, 25))
            load_or_store(i, code);
        else if (flag(code, 24))
            multiply_or_divide(i, code);
        else
            register_operation(i, code);
    } else if (flag(code, 25)) {
        arithmetic_or_logic(i, code);
        i->rm = field(code, 3, 0);
        immediate_shift(i, field(code, 5, 4), imm3_imm2(code));
    } else if (flag(code, 22)) {
        dual_or_exclusive(i, code);
    } else if (flag(code, 24) == flag(code, 23)) {
        i->kind = KIND_UNDEFINED;
    } else {
        multiple(i, flag(code, 20), first_operand(code), field(code, 15, 0), flag(code, 24), flag(code, 21));
    }
}
