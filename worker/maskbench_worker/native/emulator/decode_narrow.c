/* The decoder's entry, and the 16-bit encodings. */
#include "decode.h"

void decode_hint(Insn *i, unsigned hint)
{
    i->op = hint == 3 ? OP_WFI : OP_HINT;
}

static void shift_add_move(Insn *i, uint32_t code, bool in_it)
{
    unsigned low = field(code, 2, 0), middle = field(code, 5, 3), high = field(code, 10, 8);
    uint32_t imm8 = field(code, 7, 0);
    i->sets_flags = !in_it;
    switch (field(code, 13, 11)) {
    case 3: {
        Op op = flag(code, 9) ? OP_SUB : OP_ADD;
        if (flag(code, 10))
            with_immediate(i, op, low, middle, field(code, 8, 6));
        else
            with_register(i, op, low, middle, field(code, 8, 6));
        break;
    }
    case 4:
        with_immediate(i, OP_ORR, high, NO_REGISTER, imm8);
        break;
    case 5:
        with_immediate(i, OP_SUB, NO_REGISTER, high, imm8);
        i->sets_flags = true;
        break;
    case 6:
        with_immediate(i, OP_ADD, high, high, imm8);
        break;
    case 7:
        with_immediate(i, OP_SUB, high, high, imm8);
        break;
    default:
        with_register(i, OP_ORR, low, NO_REGISTER, middle);
        immediate_shift(i, field(code, 12, 11), field(code, 10, 6));
    }
}

static void data_processing(Insn *i, uint32_t code, bool in_it)
{
    static const uint8_t ops[16] = {OP_AND,    OP_EOR,   OP_SHIFT, OP_SHIFT, OP_SHIFT, OP_OPAQUE,
                                    OP_OPAQUE, OP_SHIFT, OP_AND,   OP_RSB,   OP_SUB,   OP_ADD,
                                    OP_ORR,    OP_MUL,   OP_BIC,   OP_ORN};
    unsigned opcode = field(code, 9, 6), rdn = field(code, 2, 0), rm = field(code, 5, 3);
    bool compares = opcode == 8 || opcode == 10 || opcode == 11;
    i->sets_flags = compares || !in_it;
    if (ops[opcode] == OP_RSB)
        with_immediate(i, OP_RSB, rdn, rm, 0);
    else
        with_register(i, ops[opcode], compares ? NO_REGISTER : rdn, opcode == 15 ? NO_REGISTER : rdn, rm);
    if (i->op == OP_SHIFT)
        i->shift = opcode == 7 ? SHIFT_ROR : opcode - 2;
}

static void high_registers(Insn *i, uint32_t code)
{
    unsigned opcode = field(code, 9, 8), rdn = field(code, 2, 0) | flag(code, 7) << 3, rm = field(code, 6, 3);
    if (opcode == 1) {
        with_register(i, OP_SUB, NO_REGISTER, rdn, rm);
        i->sets_flags = true;
    } else if (opcode == 3 || rdn == PC) {
        i->kind = KIND_BRANCH;
        i->jumps = i->indirect = true;
        i->calls = opcode == 3 && flag(code, 7);
        i->cycles = code == 0x4770 ? 2 : 3; /* BX LR is as quick as a direct branch */
        if (opcode == 3 && field(code, 2, 0))
            i->kind = KIND_UNDEFINED; /* ARMv8's BXNS */
    } else {
        with_register(i, OP_ADD, rdn, opcode == 0 ? rdn : NO_REGISTER, rm);
    }
}

static void register_offset(Insn *i, uint32_t code)
{
    static const uint8_t bytes[8] = {4, 2, 1, 1, 4, 2, 1, 2};
    unsigned opcode = field(code, 11, 9);
    single(i, opcode >= 3, bytes[opcode], field(code, 2, 0), field(code, 5, 3), 0);
    i->rm = field(code, 8, 6);
    i->is_signed = opcode == 3 || opcode == 7;
}

static void miscellaneous(Insn *i, uint32_t code)
{
    unsigned low = field(code, 2, 0), middle = field(code, 5, 3);
    switch (field(code, 11, 8)) {
    case 0:
        with_immediate(i, flag(code, 7) ? OP_SUB : OP_ADD, SP, SP, field(code, 6, 0) << 2);
        break;
    case 1:
    case 3:
    case 9:
    case 11:
        direct_branch(i, flag(code, 9) << 6 | field(code, 7, 3) << 1);
        i->op = flag(code, 11) ? OP_CBNZ : OP_CBZ;
        i->rn = low;
        i->cycles = 3;
        break;
    case 2:
        with_register(i, OP_EXTRACT, low, NO_REGISTER, middle);
        i->width = flag(code, 6) ? 8 : 16;
        i->is_signed = !flag(code, 7);
        break;
    case 4:
    case 5:
        multiple(i, false, SP, field(code, 7, 0) | flag(code, 8) << LR, true, true);
        break;
    case 12:
    case 13:
        multiple(i, true, SP, field(code, 7, 0) | flag(code, 8) << PC, false, true);
        break;
    case 6: /* CPS */
        if (field(code, 7, 5) == 3)
            fixed(i, 1);
        else
            i->kind = KIND_UNDEFINED;
        break;
    case 10: /* REV and its kin */
        if (field(code, 7, 6) == 2)
            i->kind = KIND_UNDEFINED;
        else
            i->rd = low;
        break;
    case 14:
        fixed(i, 1);
        i->cond = COND_ALWAYS;
        break; /* BKPT */
    case 15:
        if (field(code, 3, 0)) {
            i->kind = KIND_IT;
            i->imm = field(code, 7, 0);
        } else {
            decode_hint(i, field(code, 7, 4));
        }
        break;
    default:
        i->kind = KIND_UNDEFINED;
    }
}

void decode_narrow(Insn *i, uint32_t code, bool in_it)
{
    unsigned low = field(code, 2, 0), middle = field(code, 5, 3), high = field(code, 10, 8);
    uint32_t imm5 = field(code, 10, 6), imm8 = field(code, 7, 0);
    bool loads = flag(code, 11);
    switch (code >> 12) {
    case 4:
        if (loads)
            single(i, true, 4, high, PC, imm8 << 2);
        else if (flag(code, 10))
            high_registers(i, code);
        else
            data_processing(i, code, in_it);
        break;
    case 5:
        register_offset(i, code);
        break;
    case 6:
        single(i, loads, 4, low, middle, imm5 << 2);
        break;
    case 7:
        single(i, loads, 1, low, middle, imm5);
        break;
    case 8:
        single(i, loads, 2, low, middle, imm5 << 1);
        break;
    case 9:
        single(i, loads, 4, high, SP, imm8 << 2);
        break;
    case 10:
        if (flag(code, 11))
            with_immediate(i, OP_ADD, high, SP, imm8 << 2);
        else
            with_immediate(i, OP_ADD, high, NO_REGISTER, literal_base(i) + (imm8 << 2));
        break;
    case 11:
        miscellaneous(i, code);
        break;
    case 12:
        multiple(i, loads, high, imm8, false, !(loads && flag(imm8, high)));
        break;
    case 13:
        if (field(code, 11, 8) == 14) {
            i->kind = KIND_UNDEFINED;
        } else if (field(code, 11, 8) == 15) {
            fixed(i, 1); /* SVC */
        } else {
            direct_branch(i, sign_extend(imm8 << 1, 9));
            i->cond = field(code, 11, 8);
        }
        break;
    case 14:
        direct_branch(i, sign_extend(field(code, 10, 0) << 1, 12));
        break;
    default:
        shift_add_move(i, code, in_it);
    }
}

Insn decode(uint32_t address, uint16_t first, uint16_t second, uint8_t it_state)
{
    bool in_it = it_state & 15;
    Insn i = {
        .address = address, .size = is_wide(first) ? 4 : 2, .cond = in_it ? it_state >> 4 : COND_ALWAYS};
    i.rd = i.rd2 = i.rn = i.rm = i.ra = NO_REGISTER;
    if (is_wide(first))
        decode_wide(&i, (uint32_t)first << 16 | second);
    else
        decode_narrow(&i, first, in_it);

    if (!accesses_memory(&i) || i.loads)
        i.writes |= register_bit(i.rd) | register_bit(i.rd2) | i.list;
    if (i.writeback)
        i.writes |= register_bit(i.rn);
    if (i.calls)
        i.writes |= register_bit(LR);
    if (i.loads && i.writes & register_bit(PC))
        i.jumps = i.indirect = true;
    return i;
}

uint8_t next_it_state(const Insn *insn, uint8_t it_state)
{
    if (insn->kind == KIND_IT)
        return insn->imm;
    return it_state & 7 ? (it_state & 0xE0) | (it_state << 1 & 0x1F) : 0;
}
