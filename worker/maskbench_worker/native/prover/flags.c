#include "machine.h"

Value flag_value(Prover *p, unsigned number) {
    Flag flag = core_of(p)->flags[number];
    if (flag.kind == BIT_OF) return extract(p, flag.of[0], flag.of[1].bits, 1, true);
    if (flag.kind == IS_ZERO) return BY(W_BELOW, flag.of[0], 1);
    Value x = flag.inverts_first ? NOT(flag.of[0]) : flag.of[0], y = flag.inverts_second ? NOT(flag.of[1]) : flag.of[1];
    Value sum = flag.of[2], first = flag.kind == CARRY_OF ? WITH(W_AND, x, y) : WITH(W_XOR, x, sum);
    if (flag.kind == OVERFLOW_OF) return BY(W_ASR, WITH(W_AND, first, WITH(W_XOR, y, sum)), 31);
    Value either = WITH(W_OR, x, y);
    return BY(W_ASR, WITH(W_OR, first, WITH(W_AND, either, NOT(sum))), 31);
}

void set_flag(Prover *p, unsigned number, Flag new) {
    Value active = machine_of(p)->active, old = active.word ? flag_value(p, number) : active;
    core_of(p)->flags[number] = new;
    if (active.word) core_of(p)->flags[number] = (Flag){{choose(p, active, flag_value(p, number), old), constant(31)}};
}

static Value is_at_least(Prover *p) {
    Value negative = flag_value(p, NEGATIVE);
    return NOT(WITH(W_XOR, negative, flag_value(p, OVERFLOW)));
}

static Value even_condition(Prover *p, unsigned condition, unsigned tested) {
    static const uint8_t flags[] = {ZERO, CARRY, NEGATIVE, OVERFLOW};
    switch (condition >> 1) {
    case 0 ... 3: return flag_value(p, flags[condition >> 1]);
    case 5: return is_at_least(p);
    case 7: return constant(ONES);
    case IF_ZERO >> 1: return BY(W_BELOW, core_of(p)->registers[tested], 1);
    }
    Value or_equal = condition >> 1 == 4 ? flag_value(p, CARRY) : is_at_least(p);
    return WITH(W_AND, or_equal, NOT(flag_value(p, ZERO)));
}

Value condition_value(Prover *p, unsigned condition, unsigned tested) {
    Value holds = even_condition(p, condition, tested);
    if (condition & 1) holds = NOT(holds);
    return taint_of(p, holds) ? holds : constant(bits_of(p, holds));
}
