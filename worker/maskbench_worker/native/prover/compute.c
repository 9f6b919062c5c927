/* Data-processing instructions, in terms of the graph's few operations. The sticky Q flag is not kept. */
#include "machine.h"

typedef struct {
    Value low, high;
} Pair;

static const WordOp shifts[] = {[LSL] = W_LSL, [LSR] = W_LSR, [ASR] = W_ASR, [ROR] = W_ROR};

static Value merge(Prover *p, Value inside, uint32_t mask, Value outside) {
    inside = BY(W_AND, inside, mask);
    return WITH(W_OR, inside, BY(W_AND, outside, ~mask));
}

static Value pack_halves(Prover *p, Value low, Value high) { return merge(p, low, 0xFFFF, BY(W_LSL, high, 16)); }
static Value half(Prover *p, Value word, bool top) { return extract(p, word, 16 * top, 16, true); }
static Value sign(Prover *p, Value word) { return BY(W_ASR, word, 31); }
static Value carry_bit(Prover *p) { return BY(W_AND, flag_value(p, CARRY), 1); }

static Value negate_if(Prover *p, Value where, Value word) { return WITH(W_SUB, WITH(W_XOR, word, where), where); }
static Value magnitude(Prover *p, Value word) { return negate_if(p, sign(p, word), word); }

static Value is_less(Prover *p, Value x, Value y) {
    x = BY(W_XOR, x, 1u << 31);
    return WITH(W_BELOW, x, BY(W_XOR, y, 1u << 31));
}

static Value clamp(Prover *p, Value word, int32_t least, int32_t most) {
    word = choose(p, is_less(p, word, constant(least)), constant(least), word);
    return choose(p, is_less(p, constant(most), word), constant(most), word);
}

static Value saturating_sum(Prover *p, Value x, Value y, bool subtracts) {
    Value sum = WITH(subtracts ? W_SUB : W_ADD, x, y), left = WITH(W_XOR, x, sum);
    Value overflows = sign(p, WITH(W_AND, left, WITH(W_XOR, y, subtracts ? x : sum)));
    return choose(p, overflows, BY(W_XOR, sign(p, x), INT32_MAX), sum);
}

/* Exchanges neighbouring fields, of `least` bits and then of twice as many, up to `most`. */
static Value swap_fields(Prover *p, Value word, unsigned least, unsigned most) {
    for (unsigned by = least; by <= most; by *= 2) {
        Value down = BY(W_LSR, word, by);
        word = merge(p, down, ONES / ((1u << by) + 1), BY(W_LSL, word, by));
    }
    return word;
}

static Value leading_zeros(Prover *p, Value word) {
    Value count = constant(0);
    for (unsigned bit = 0; bit < 32; bit++) count = WITH(W_SUB, count, BY(W_BELOW, word, 1u << bit));
    return count;
}

static Value second_operand(Prover *p, const Insn *in) {
    Value m = core_of(p)->registers[in->m];
    if (in->m == NONE) return constant(in->imm);
    if (in->shift_type != RRX) return BY(shifts[in->shift_type], m, in->shift);
    Value top = BY(W_LSL, flag_value(p, CARRY), 31);
    return WITH(W_OR, top, BY(W_LSR, m, 1));
}

static Value extend(Prover *p, const Insn *in, Value n, Value m) {
    Value low = WITH(W_ADD, n, extract(p, m, 0, in->op == OP_EXTEND ? in->width : 8, in->is_signed));
    if (in->op == OP_EXTEND) return low;
    Value term = extract(p, m, 16, 8, in->is_signed);
    return pack_halves(p, low, WITH(W_ADD, BY(W_LSR, n, 16), term));
}

/* The result of a parallel addition, or the GE flags that it sets. */
static Value parallel(Prover *p, const Insn *in, Value n, Value m, bool gives_ge) {
    const unsigned width = in->width;
    const int32_t ones = low_mask(width), least = -(in->is_signed << (width - 1));
    Value out = constant(0);
    for (unsigned at = 0; at < 32; at += width) {
        bool subtracts = (in->op == OP_PARALLEL_SUB) ^ (in->swaps_m && !at);
        Value x = extract(p, n, at, width, in->is_signed);
        Value part =
            WITH(subtracts ? W_SUB : W_ADD, x, extract(p, m, in->swaps_m ? 16 - at : at, width, in->is_signed));
        if (gives_ge) part = NOT(sign(p, BY(W_SUB, part, in->is_signed || subtracts ? 0 : ones + 1)));
        else if (in->overflow == SATURATES) part = clamp(p, part, least, least + ones);
        else if (in->overflow == HALVES) part = BY(W_ASR, part, 1);
        out = WITH(W_OR, out, BY(W_LSL, BY(W_AND, part, ones), at));
    }
    return out;
}

static Value select_bytes(Prover *p, Value n, Value m) {
    const Core *core = core_of(p);
    Value ge =
        core->ge_from ? parallel(p, core->ge_from, core->ge_operands[0], core->ge_operands[1], true) : constant(0);
    n = WITH(W_AND, n, ge);
    return WITH(W_OR, n, WITH(W_AND, m, NOT(ge)));
}

static Value absolute_differences(Prover *p, Value n, Value m, Value sum) {
    for (unsigned at = 0; at < 32; at += 8) {
        Value x = extract(p, n, at, 8, false);
        sum = WITH(W_ADD, sum, magnitude(p, WITH(W_SUB, x, extract(p, m, at, 8, false))));
    }
    return sum;
}

/* Its duration depends on its operands. */
static Value divide(Prover *p, const Insn *in, Value n, Value m) {
    uint8_t taint = taint_of(p, n) | taint_of(p, m);
    if (taint & ~FROM_PUBLIC) end(p, VARYING_DIVISION, taint);
    int64_t x = bits_of(p, n), y = bits_of(p, m);
    if (in->is_signed) x = (int32_t)x, y = (int32_t)y;
    uint32_t quotient = y ? x / y : 0;
    return taint ? new_leaf(p, W_PUBLIC, quotient, ONES) : constant(quotient);
}

static Pair add_pairs(Prover *p, Pair x, Pair y, bool subtracts) {
    Value low = WITH(subtracts ? W_SUB : W_ADD, x.low, y.low), high = WITH(subtracts ? W_SUB : W_ADD, x.high, y.high);
    if (subtracts) return (Pair){low, WITH(W_ADD, high, WITH(W_BELOW, x.low, y.low))};
    return (Pair){low, y.low.word || y.low.bits ? WITH(W_SUB, high, WITH(W_BELOW, low, y.low)) : high};
}

static Pair product(Prover *p, WordOp high, Value n, Value m) {
    Value low = WITH(W_MUL, n, m);
    return (Pair){low, WITH(high, n, m)};
}

static Pair add_product_of_halves(Prover *p, const Insn *in, Pair sum, Value n, Value m, bool top) {
    Value x = half(p, n, in->swaps_n ^ top), term = WITH(W_MUL, x, half(p, m, in->swaps_m ^ top));
    bool subtracts = top && in->op == OP_SMLSD;
    if (in->d2 == NONE) return (Pair){WITH(subtracts ? W_SUB : W_ADD, sum.low, term)};
    return add_pairs(p, sum, (Pair){term, sign(p, term)}, subtracts);
}

static Pair multiply(Prover *p, const Insn *in, Value n, Value m) {
    const Value zero = constant(0), a = core_of(p)->registers[in->a], a2 = core_of(p)->registers[in->a2];
    Pair sum = {a, a2};
    switch (in->op) {
    case OP_MLA: return (Pair){WITH(W_ADD, a, WITH(W_MUL, n, m))};
    case OP_MLS: return (Pair){WITH(W_SUB, a, WITH(W_MUL, n, m))};
    case OP_SMLAXY: return add_product_of_halves(p, in, sum, n, m, false);
    case OP_SMLAW: return (Pair){WITH(W_ADD, a, WITH(W_MUL_HIGH_SIGNED, n, BY(W_LSL, half(p, m, in->swaps_m), 16)))};
    case OP_SMLAD:
    case OP_SMLSD: return add_product_of_halves(p, in, add_product_of_halves(p, in, sum, n, m, false), n, m, true);
    case OP_SMMLA:
    case OP_SMMLS:
        sum = (Pair){constant((uint32_t)in->rounds << 31), a};
        return (Pair){add_pairs(p, sum, product(p, W_MUL_HIGH_SIGNED, n, m), in->op == OP_SMMLS).high};
    case OP_UMLAL: return add_pairs(p, product(p, W_MUL_HIGH, n, m), sum, false);
    case OP_SMLAL: return add_pairs(p, product(p, W_MUL_HIGH_SIGNED, n, m), sum, false);
    default:
        return add_pairs(p, add_pairs(p, product(p, W_MUL_HIGH, n, m), (Pair){a, zero}, false), (Pair){a2, zero},
                         false);
    }
}

static Value one_result(Prover *p, const Insn *in, Value n, Value m) {
    const int32_t least = in->is_signed ? ~in->imm : 0;
    Value first;
    switch (in->op) {
    case OP_AND: return WITH(W_AND, n, m);
    case OP_BIC: return WITH(W_AND, n, NOT(m));
    case OP_ORR: return WITH(W_OR, n, m);
    case OP_ORN: return WITH(W_OR, n, NOT(m));
    case OP_EOR: return WITH(W_XOR, n, m);
    case OP_ADD: return WITH(W_ADD, n, m);
    case OP_ADC: return first = WITH(W_ADD, n, m), WITH(W_ADD, first, carry_bit(p));
    case OP_SUB: return WITH(W_SUB, n, m);
    case OP_SBC: return first = WITH(W_ADD, n, NOT(m)), WITH(W_ADD, first, carry_bit(p));
    case OP_RSB: return WITH(W_SUB, m, n);
    case OP_SHIFT: return WITH(shifts[in->shift_type], n, BY(W_AND, m, 255));
    case OP_PKHBT: return merge(p, n, 0xFFFF, m);
    case OP_PKHTB: return merge(p, m, 0xFFFF, n);
    case OP_EXTEND ... OP_EXTEND16: return extend(p, in, n, m);
    case OP_SATURATE: return clamp(p, m, least, in->imm);
    case OP_SATURATE16:
        first = clamp(p, half(p, m, false), least, in->imm);
        return pack_halves(p, first, clamp(p, half(p, m, true), least, in->imm));
    case OP_EXTRACT: return extract(p, n, in->lowest, in->width, in->is_signed);
    case OP_INSERT: return merge(p, BY(W_LSL, n, in->lowest), low_mask(in->width) << in->lowest, m);
    case OP_REV: return swap_fields(p, m, 8, 16);
    case OP_REV16: return swap_fields(p, m, 8, 8);
    case OP_REVSH: return half(p, swap_fields(p, m, 8, 8), false);
    case OP_RBIT: return swap_fields(p, m, 1, 16);
    case OP_CLZ: return leading_zeros(p, m);
    case OP_SEL: return select_bytes(p, n, m);
    case OP_PARALLEL_ADD ... OP_PARALLEL_SUB: return parallel(p, in, n, m, false);
    case OP_QADD ... OP_QDSUB:
        first = in->op == OP_QDADD || in->op == OP_QDSUB ? saturating_sum(p, n, n, false) : n;
        return saturating_sum(p, m, first, in->op >= OP_QSUB);
    case OP_USADA8: return absolute_differences(p, n, m, core_of(p)->registers[in->a]);
    case OP_DIVIDE: return divide(p, in, n, m);
    default: return m;
    }
}

static Flag carry_of_shift(Prover *p, const Insn *in, Value n, Value m, Value out) {
    Value by = BY(W_AND, m, 255), stays = BY(W_BELOW, by, 1), old = flag_value(p, CARRY);
    Value almost = in->shift_type == ROR ? out : WITH(shifts[in->shift_type], n, BY(W_AND, BY(W_SUB, by, 1), 255));
    return (Flag){{choose(p, stays, old, almost), constant(in->shift_type == LSL || in->shift_type == ROR ? 31 : 0)}};
}

static void set_flags(Prover *p, const Insn *in, Value n, Value m, Value out) {
    if (in->op <= OP_EOR && in->imm_sets_carry) set_flag(p, CARRY, (Flag){{m, constant(31)}});
    else if (in->op <= OP_EOR && in->shift) {
        unsigned last_out = in->shift_type == LSL ? 32 - in->shift : in->shift - 1;
        set_flag(p, CARRY, (Flag){{core_of(p)->registers[in->m], constant(last_out)}});
    } else if (in->op == OP_SHIFT) set_flag(p, CARRY, carry_of_shift(p, in, n, m, out));
    else if (in->op >= OP_ADD && in->op <= OP_RSB) {
        bool inverts_n = in->op == OP_RSB, inverts_m = in->op == OP_SUB || in->op == OP_SBC;
        set_flag(p, CARRY, (Flag){{n, m, out}, CARRY_OF, inverts_n, inverts_m});
        set_flag(p, OVERFLOW, (Flag){{n, m, out}, OVERFLOW_OF, inverts_n, inverts_m});
    }
    set_flag(p, NEGATIVE, (Flag){{out, constant(31)}}), set_flag(p, ZERO, (Flag){{out}, IS_ZERO});
}

void compute(Prover *p, const Insn *in, bool sets_flags) {
    Core *core = core_of(p);
    Value n = core->registers[in->n], m = second_operand(p, in);
    Pair out = in->op > OP_MOVE_TWO    ? multiply(p, in, n, m)
               : in->op == OP_MOVE_TWO ? (Pair){n, m}
                                       : (Pair){one_result(p, in, n, m)};
    if (sets_flags) set_flags(p, in, n, m, out.low);
    if (in->op >= OP_PARALLEL_ADD && in->op <= OP_PARALLEL_SUB && in->overflow == WRAPS)
        core->ge_from = in, core->ge_operands[0] = n, core->ge_operands[1] = m;
    read_on_port(p, PORT_A, in->n), read_on_port(p, PORT_B, in->m);
    read_on_port(p, PORT_C, in->a), read_on_port(p, PORT_C, in->a2);
    drive(p, RESULT, RESULT_LATCH, out.low), write_register(p, in->d, out.low);
    if (in->d2 != NONE) drive(p, RESULT, RESULT_LATCH, out.high), write_register(p, in->d2, out.high);
}
