/* Data-processing instructions, in every lane. The sticky Q flag is not kept, as nothing here reads it. */
#include "tracer.h"

INLINE int32_t low_half(uint32_t word) { return (int16_t)word; }
INLINE int32_t high_half(uint32_t word) { return (int32_t)word >> 16; }
INLINE uint32_t pack_halves(uint32_t low, uint32_t high) { return (low & 0xFFFF) | high << 16; }
INLINE int64_t clamp(int64_t value, int64_t least, int64_t most) {
    return value < least ? least : value > most ? most : value;
}
INLINE uint32_t magnitude(uint32_t word) { return (int32_t)word < 0 ? -word : word; }
INLINE uint32_t leading_zeros(uint32_t word) { return word ? __builtin_clz(word) : 32; }

/* By 0 to 255 places. Bit 32 of the result is the carry. */
INLINE uint64_t shift_with_carry(uint32_t word, unsigned type, unsigned by, uint32_t carry) {
    if (!by) return (uint64_t)carry << 32 | word;
    if (type == LSL) return by > 32 ? 0 : (uint64_t)word << by & 0x1FFFFFFFF;
    if (type == ROR) return (uint64_t)(rotate_right(word, by) >> 31) << 32 | rotate_right(word, by);
    int64_t almost = (type == ASR ? (int64_t)(int32_t)word : (int64_t)word) >> (by > 33 ? 33 : by - 1);
    return (uint64_t)(almost & 1) << 32 | (uint32_t)(almost >> 1);
}

INLINE const uint32_t *second_operand(Tracer *t, const Insn *in, uint32_t *out) {
    const uint32_t *m = t->registers[in->m], imm = in->imm, by = in->shift;
    if (in->m == NONE) EACH_LANE out[i] = imm;
    else if (!by) return m;
    else if (in->shift_type == LSL) EACH_LANE out[i] = m[i] << by;
    else if (in->shift_type == LSR) EACH_LANE out[i] = m[i] >> (by - 1) >> 1;
    else if (in->shift_type == ASR) EACH_LANE out[i] = (int32_t)m[i] >> (by - 1) >> 1;
    else if (in->shift_type == ROR) EACH_LANE out[i] = m[i] >> by | m[i] << (32 - by);
    else EACH_LANE out[i] = m[i] >> 1 | t->carry[i] << 31;
    return out;
}

static void set_shifter_carry(Tracer *t, const Insn *in) {
    if (!in->shift && !in->imm_sets_carry) return;
    Lanes carry;
    unsigned last_out = in->shift_type == LSL ? 32 - in->shift : in->shift - 1;
    if (in->imm_sets_carry) EACH_LANE carry[i] = in->imm >> 31;
    else EACH_LANE carry[i] = t->registers[in->m][i] >> last_out & 1;
    assign(t, t->carry, carry);
}

/* Of x + y (+ carry) = sum, after inverting what is subtracted. */
static void set_adder_flags(Tracer *t, Op op, const uint32_t *n, const uint32_t *m, const uint32_t *sum) {
    Lanes carry, overflow;
    uint32_t invert_n = op == OP_RSB ? ~0u : 0, invert_m = op == OP_SUB || op == OP_SBC ? ~0u : 0;
    EACH_LANE {
        uint32_t x = n[i] ^ invert_n, y = m[i] ^ invert_m;
        carry[i] = ((x & y) | ((x | y) & ~sum[i])) >> 31;
        overflow[i] = (x ^ sum[i]) & (y ^ sum[i]);
    }
    assign(t, t->carry, carry), assign(t, t->overflow, overflow);
}

static void extend(const Insn *in, const uint32_t *n, const uint32_t *m, uint32_t *out) {
    bool in_halves = in->op == OP_EXTEND16, is_signed = in->is_signed;
    const unsigned width = in->width;
    if (in_halves && is_signed)
        EACH_LANE out[i] = pack_halves(n[i] + (int8_t)m[i], (n[i] >> 16) + (int8_t)(m[i] >> 16));
    else if (in_halves) EACH_LANE out[i] = pack_halves(n[i] + (uint8_t)m[i], (n[i] >> 16) + (uint8_t)(m[i] >> 16));
    else if (is_signed) EACH_LANE out[i] = n[i] + sign_extend(m[i], width);
    else EACH_LANE out[i] = n[i] + (m[i] & low_mask(width));
}

static void parallel(Tracer *t, const Insn *in, const uint32_t *n, const uint32_t *m, uint32_t *out) {
    Lanes ge = {0};
    bool exchanges = in->swaps_m, is_signed = in->is_signed;
    unsigned width = in->width, overflow = in->overflow;
    int32_t ones = (1 << width) - 1, sign = is_signed << (width - 1), least = -sign, most = ones - sign;
    memset(out, 0, sizeof(Lanes));
    for (unsigned at = 0; at < 32; at += width) {
        bool subtracts = (in->op == OP_PARALLEL_SUB) ^ (exchanges && !at);
        unsigned from = exchanges ? 16 - at : at;
        int32_t ge_from = is_signed || subtracts ? 0 : ones + 1;
        EACH_LANE {
            int32_t x = ((n[i] >> at & ones) ^ sign) - sign, y = ((m[i] >> from & ones) ^ sign) - sign;
            int32_t sum = subtracts ? x - y : x + y, saturated = sum < least ? least : sum > most ? most : sum;
            ge[i] |= (uint32_t)(sum >= ge_from ? ones : 0) << at;
            out[i] |= (uint32_t)((overflow == SATURATES ? saturated : sum >> (overflow == HALVES)) & ones) << at;
        }
    }
    if (overflow == WRAPS) assign(t, t->ge, ge), set_taint(t, GE_FLAGS, t->taints.of[in->n] | t->taints.of[in->m]);
}

INLINE uint32_t saturating_sum(Op op, int32_t n, int32_t m) {
    int64_t term = op == OP_QDADD || op == OP_QDSUB ? clamp(2 * (int64_t)n, INT32_MIN, INT32_MAX) : n;
    return clamp(op >= OP_QSUB ? m - term : m + term, INT32_MIN, INT32_MAX);
}

INLINE uint32_t absolute_differences(uint32_t x, uint32_t y) {
    uint32_t sum = 0;
    for (unsigned at = 0; at < 32; at += 8) sum += magnitude((x >> at & 255) - (y >> at & 255));
    return sum;
}

/* The divider ends early, by how far the dividend's leading bit lies above the divisor's. */
static void divide(Tracer *t, const Insn *in, const uint32_t *n, const uint32_t *m, uint32_t *out) {
    Lanes quotient_bits;
    bool is_signed = in->is_signed;
    for (unsigned i = 0; i < LANES; i++) {
        uint32_t x = is_signed ? magnitude(n[i]) : n[i], y = is_signed ? magnitude(m[i]) : m[i],
                 quotient = y ? x / y : 0;
        out[i] = is_signed && (n[i] ^ m[i]) >> 31 ? -quotient : quotient;
        quotient_bits[i] = y ? clamp((int64_t)leading_zeros(y) - leading_zeros(x) + 1, 0, 32) : 0;
    }
    observe(t, in, SITE_DIVISION, quotient_bits, t->taints.of[in->n] | t->taints.of[in->m]);
}

static void multiply(Tracer *t, const Insn *in, const uint32_t *n, const uint32_t *m, uint32_t *low, uint32_t *high) {
    const uint32_t *a = t->registers[in->a], *a2 = t->registers[in->a2];
    unsigned n_half = in->swaps_n ? 16 : 0, m_half = in->swaps_m ? 16 : 0;
    uint64_t rounding = in->rounds ? 1u << 31 : 0;
#define N_HALF(flip) low_half(n[i] >> (n_half ^ flip))
#define M_HALF(flip) low_half(m[i] >> (m_half ^ flip))
#define SIGNED_PRODUCT (uint64_t)((int64_t)(int32_t)n[i] * (int32_t)m[i])
#define ACCUMULATE(product) \
    EACH_LANE { \
        uint64_t sum = ((uint64_t)a2[i] << 32 | a[i]) + (product); \
        low[i] = sum, high[i] = sum >> 32; \
    }
    switch (in->op) {
    case OP_MLA: EACH_LANE low[i] = a[i] + n[i] * m[i]; break;
    case OP_MLS: EACH_LANE low[i] = a[i] - n[i] * m[i]; break;
    case OP_SMLAXY: ACCUMULATE((int64_t)(N_HALF(0) * M_HALF(0))) break;
    case OP_SMLAW: EACH_LANE low[i] = a[i] + (uint32_t)((int64_t)(int32_t)n[i] * M_HALF(0) >> 16); break;
    case OP_SMLAD: ACCUMULATE((int64_t)(N_HALF(0) * M_HALF(0)) + N_HALF(16) * M_HALF(16)) break;
    case OP_SMLSD: ACCUMULATE((int64_t)(N_HALF(0) * M_HALF(0)) - N_HALF(16) * M_HALF(16)) break;
    case OP_SMMLA: EACH_LANE low[i] = (((uint64_t)a[i] << 32) + SIGNED_PRODUCT + rounding) >> 32; break;
    case OP_SMMLS: EACH_LANE low[i] = (((uint64_t)a[i] << 32) - SIGNED_PRODUCT + rounding) >> 32; break;
    case OP_UMLAL: ACCUMULATE((uint64_t)n[i] * m[i]) break;
    case OP_SMLAL: ACCUMULATE(SIGNED_PRODUCT) break;
    default:
        EACH_LANE {
            uint64_t sum = (uint64_t)n[i] * m[i] + a[i] + a2[i];
            low[i] = sum, high[i] = sum >> 32;
        }
    }
}

static void shift_by_register(Tracer *t, const Insn *in, bool sets_flags, uint32_t *out) {
    const uint32_t *n = t->registers[in->n], *m = t->registers[in->m];
    Lanes carry;
    if (!sets_flags && in->shift_type == LSL) EACH_LANE out[i] = m[i] & 0xE0 ? 0 : n[i] << (m[i] & 31);
    else if (!sets_flags && in->shift_type == LSR) EACH_LANE out[i] = m[i] & 0xE0 ? 0 : n[i] >> (m[i] & 31);
    else {
        EACH_LANE {
            uint64_t shifted = shift_with_carry(n[i], in->shift_type, m[i] & 255, t->carry[i]);
            out[i] = shifted, carry[i] = shifted >> 32;
        }
    }
    if (sets_flags) assign(t, t->carry, carry);
}

void compute(Tracer *t, const Insn *in, bool sets_flags) {
    Lanes shifted, out, high;
    const uint32_t *n = t->registers[in->n], *m = second_operand(t, in, shifted), imm = in->imm;
    const uint32_t lowest = in->lowest, width = in->width;
    const uint8_t *taints = t->taints.of;
    uint8_t taint = taints[in->n] | taints[in->m] | taints[in->a] | taints[in->a2];
    if (in->op == OP_ADC || in->op == OP_SBC || in->shift_type == RRX) taint |= taints[FLAGS];
    int32_t least = in->is_signed ? ~imm : 0;

    switch (in->op) {
    case OP_AND: EACH_LANE out[i] = n[i] & m[i]; break;
    case OP_BIC: EACH_LANE out[i] = n[i] & ~m[i]; break;
    case OP_ORR: EACH_LANE out[i] = n[i] | m[i]; break;
    case OP_ORN: EACH_LANE out[i] = n[i] | ~m[i]; break;
    case OP_EOR: EACH_LANE out[i] = n[i] ^ m[i]; break;
    case OP_ADD: EACH_LANE out[i] = n[i] + m[i]; break;
    case OP_ADC: EACH_LANE out[i] = n[i] + m[i] + t->carry[i]; break;
    case OP_SUB: EACH_LANE out[i] = n[i] - m[i]; break;
    case OP_SBC: EACH_LANE out[i] = n[i] + ~m[i] + t->carry[i]; break;
    case OP_RSB: EACH_LANE out[i] = m[i] - n[i]; break;
    case OP_PKHBT: EACH_LANE out[i] = (n[i] & 0xFFFF) | (m[i] & 0xFFFF0000); break;
    case OP_PKHTB: EACH_LANE out[i] = (m[i] & 0xFFFF) | (n[i] & 0xFFFF0000); break;
    case OP_EXTEND ... OP_EXTEND16: extend(in, n, m, out); break;
    case OP_SATURATE: EACH_LANE out[i] = clamp((int32_t)m[i], least, imm); break;
    case OP_SATURATE16:
        EACH_LANE out[i] = pack_halves(clamp(low_half(m[i]), least, imm), clamp(high_half(m[i]), least, imm));
        break;
    case OP_SHIFT: shift_by_register(t, in, sets_flags, out); break;
    case OP_EXTRACT:
        if (in->is_signed) EACH_LANE out[i] = sign_extend(n[i] >> lowest, width);
        else EACH_LANE out[i] = n[i] >> lowest & low_mask(width);
        break;
    case OP_INSERT: EACH_LANE out[i] = m[i] ^ ((m[i] ^ n[i] << lowest) & low_mask(width) << lowest); break;
    case OP_REV: EACH_LANE out[i] = __builtin_bswap32(m[i]); break;
    case OP_REV16: EACH_LANE out[i] = rotate_right(__builtin_bswap32(m[i]), 16); break;
    case OP_REVSH: EACH_LANE out[i] = high_half(__builtin_bswap32(m[i])); break;
    case OP_RBIT: EACH_LANE out[i] = __builtin_bitreverse32(m[i]); break;
    case OP_CLZ: EACH_LANE out[i] = leading_zeros(m[i]); break;
    case OP_SEL:
        taint |= taints[GE_FLAGS];
        EACH_LANE out[i] = (n[i] & t->ge[i]) | (m[i] & ~t->ge[i]);
        break;
    case OP_PARALLEL_ADD ... OP_PARALLEL_SUB: parallel(t, in, n, m, out); break;
    case OP_QADD ... OP_QDSUB: EACH_LANE out[i] = saturating_sum(in->op, n[i], m[i]); break;
    case OP_USADA8: EACH_LANE out[i] = t->registers[in->a][i] + absolute_differences(n[i], m[i]); break;
    case OP_DIVIDE: divide(t, in, n, m, out); break;
    case OP_VMOV: EACH_LANE out[i] = m[i]; break;
    case OP_MOVE_TWO: EACH_LANE out[i] = n[i], high[i] = m[i]; break;
    default: multiply(t, in, n, m, out, high);
    }

    if (taint & FROM_STATE && taint & FROM_SHARE && !t->outcome.state_met_share_at)
        t->outcome.state_met_share_at = t->pc;
    uint8_t out_taint = t->call->public_byte_count ? declassified(t, out, taint) : taint;
    if (sets_flags) {
        if (in->op <= OP_EOR) set_shifter_carry(t, in);
        else if (in->op <= OP_RSB) set_adder_flags(t, in->op, n, m, out);
        assign(t, t->negative, out), assign(t, t->nonzero, out);
        /* A carry says more of the operands than their sum does. */
        set_taint(t, FLAGS, in->op <= OP_EOR ? out_taint : taint);
    }
    note_work(t, taint);
    read_on_port(t, PORT_A, in->n), read_on_port(t, PORT_B, in->m);
    read_on_port(t, PORT_C, in->a), read_on_port(t, PORT_C, in->a2);
    drive(t, RESULT, RESULT_LATCH, shown(t, out, out_taint, 0)), write_register(t, in->d, out, out_taint);
    if (in->d2 != NONE)
        drive(t, RESULT, RESULT_LATCH, shown(t, high, taint, 0)), write_register(t, in->d2, high, taint);
}
