/* The decoder's entry, and what follows from an instruction's operands whatever its encoding. */
#include "decode.h"

static void note_effects(Insn *in) {
    uint64_t listed = 0;
    for (unsigned item = 0; item < in->count; item++) listed |= register_bit(in->list[item]);
    in->reads = register_bit(in->n) | register_bit(in->m) | register_bit(in->a) | register_bit(in->a2);
    in->writes = register_bit(in->d) | register_bit(in->d2) | (in->writeback ? register_bit(in->n) : 0);
    if (is_load(in)) in->writes |= listed;
    else in->reads |= listed;
    if (accesses_memory(in)) in->bytes = in->width / 8 * (in->op == OP_TABLE_BRANCH ? 1 : in->count);
    if (in->op == OP_CALL) in->writes |= register_bit(LR);

    /* Either stack pointer may be the one in use, and CONTROL chooses between them. */
    bool names_stack = in->imm == SPECIAL_MSP || in->imm == SPECIAL_PSP;
    if (in->op == OP_MRS && names_stack) in->reads |= register_bit(SP);
    if (in->op == OP_MSR && (names_stack || in->imm == SPECIAL_CONTROL)) in->writes |= register_bit(SP);

    bool branches = in->op == OP_BRANCH || in->op == OP_CALL;
    in->indirect = branches ? in->m != NONE : in->op == OP_TABLE_BRANCH || in->writes & register_bit(PC);
    in->jumps = branches || in->indirect;
    in->reads &= ~register_bit(PC), in->writes &= ~register_bit(PC);
}

Insn thumb_decode(uint32_t address, uint16_t first, uint16_t second) {
    Insn undefined = {.address = address, .size = is_wide(first) ? 4 : 2, .op = OP_UNDEFINED, .condition = ALWAYS};
    undefined.d = undefined.d2 = undefined.n = undefined.m = undefined.a = undefined.a2 = NONE;
    Insn in = undefined;
    if (is_wide(first)) decode_wide(&in, (uint32_t)first << 16 | second);
    else decode_narrow(&in, first);
    if (in.op == OP_UNDEFINED) return undefined;
    note_effects(&in);
    return in;
}

void thumb_apply_it_state(Insn *in, uint8_t it_state) {
    if (!field(it_state, 3, 0)) return;
    unsigned condition = field(it_state, 7, 4);
    if (in->flags == SETS_FLAGS_OUTSIDE_IT) in->flags = KEEPS_FLAGS;
    if (condition < ALWAYS && !is_conditional(in) && in->op != OP_BKPT) in->condition = condition;
}
