#include "symbolic.h"

#include <stdlib.h>
#include <string.h>

/* A load after stores through more bases than this is not worth predicting. */
enum { MAX_HULLS = 12 };

static const Value unknown = {UNKNOWN, 0};
static Value constant(uint32_t value) { return (Value){ZERO, value}; }
static bool is_constant(Value v, uint32_t value) { return v.node == ZERO && v.offset == value; }
static Value plus(Value v, uint32_t offset) { return (Value){v.node, v.offset + offset}; }

static void *grown(void *items, uint32_t count, uint32_t *room, size_t size) {
    if (count < *room) return items;
    void *larger = memcpy(allocate(*room *= 2, size), items, count * size);
    free(items);
    return larger;
}

static Value node(Symbolic *s, NodeOp op, Value a, Value b) {
    if (a.node == UNKNOWN || b.node == UNKNOWN) return unknown;
    if (op < NODE_AT_LEAST && a.node == ZERO && b.node == ZERO) return constant(node_apply(op, a.offset, b.offset));
    if (op == NODE_ADD && b.node == ZERO) return plus(a, b.offset);
    if (op == NODE_ADD && a.node == ZERO) return plus(b, a.offset);
    if (op == NODE_SUB && b.node == ZERO) return plus(a, -b.offset);
    if (op == NODE_OR && is_constant(a, 0)) return b;
    if (op >= NODE_OR && op <= NODE_ROR && is_constant(b, 0)) return a;
    s->nodes = grown(s->nodes, s->node_count, &s->node_room, sizeof(Node));
    s->nodes[s->node_count] = (Node){a, b, s->nodes[a.node].inputs | s->nodes[b.node].inputs, op};
    return (Value){s->node_count++, 0};
}

static Value with(Symbolic *s, NodeOp op, Value a, uint32_t b) { return node(s, op, a, constant(b)); }
static Value inverted(Symbolic *s, Value v) { return with(s, NODE_XOR, v, ~0u); }
static Value negated(Symbolic *s, Value truth) { return with(s, NODE_XOR, truth, 1); }
static Value is_zero(Symbolic *s, Value v) { return with(s, NODE_BELOW, v, 1); }
static Value sign(Symbolic *s, Value v) { return with(s, NODE_LSR, v, 31); }

static Value low_bits(Symbolic *s, Value v, unsigned width, bool is_signed) {
    if (!is_signed) return width >= 32 ? v : with(s, NODE_AND, v, low_mask(width));
    return with(s, NODE_ASR, with(s, NODE_LSL, v, 32 - width), 32 - width);
}

static Value operand(const Symbolic *s, const Insn *i, unsigned r) {
    return r == NONE ? constant(0) : r == PC ? constant(i->address + 4) : s->at[r];
}

/* 1 or 0. */
static Value condition(Symbolic *s, const Insn *i) {
    const Value *at = s->at;
    Value holds;
    if (i->condition == IF_ZERO) return is_zero(s, at[i->n]);
    if (i->condition == IF_NONZERO) return negated(s, is_zero(s, at[i->n]));
    switch (i->condition >> 1) {
    case 0: holds = is_zero(s, at[FLAG_Z]); break;
    case 1: holds = at[FLAG_C]; break;
    case 2: holds = sign(s, at[FLAG_N]); break;
    case 3: holds = sign(s, at[FLAG_V]); break;
    case 4: holds = node(s, NODE_BELOW, is_zero(s, at[FLAG_Z]), at[FLAG_C]); break;
    case 5:
    case 6:
        holds = negated(s, sign(s, node(s, NODE_XOR, at[FLAG_N], at[FLAG_V])));
        if (i->condition >> 1 == 6) holds = node(s, NODE_BELOW, is_zero(s, at[FLAG_Z]), holds);
        break;
    default: return constant(1);
    }
    return i->condition & 1 ? negated(s, holds) : holds;
}

/* What the stores through one base node may have touched. */
typedef struct {
    Value start;
    uint32_t bytes;
} Hull;

static bool widen(Hull *hulls, unsigned *count, const Store *store) {
    Hull *hull = hulls;
    while (hull < hulls + *count && hull->start.node != store->address.node) hull++;
    if (hull == hulls + MAX_HULLS) return false;
    if (hull == hulls + *count) {
        ++*count;
        *hull = (Hull){store->address, store->bytes};
        return true;
    }
    int64_t start = (int32_t)(store->address.offset - hull->start.offset), end = start + store->bytes;
    if (end > hull->bytes) hull->bytes = end;
    if (start < 0) {
        hull->start = store->address;
        hull->bytes -= start;
    }
    return hull->bytes < INT32_MAX;
}

/* Memory is read before the block runs, so a load either takes a known store's value or checks
 * that no earlier store overlaps it. */
static Value load(Symbolic *s, Value address, unsigned bytes, bool is_signed) {
    Hull hulls[MAX_HULLS];
    unsigned hull_count = 0;
    const Store *source = NULL;
    for (uint32_t k = s->store_count; !source && k--;) {
        const Store *store = &s->stores[k];
        if (store->address.node != address.node) {
            if (!widen(hulls, &hull_count, store)) return unknown;
        } else if (address.offset - store->address.offset + bytes - 1 < store->bytes + bytes - 1) {
            if (store->address.offset != address.offset || store->bytes < bytes) return unknown;
            source = store;
        }
    }
    Value value = source ? source->value : with(s, NODE_LOAD, address, bytes);
    for (const Hull *hull = hulls; hull < hulls + hull_count; hull++) {
        Value distance = plus(node(s, NODE_SUB, address, hull->start), bytes - 1);
        value = node(s, NODE_FIRST, value, with(s, NODE_AT_LEAST, distance, hull->bytes + bytes - 1));
    }
    return low_bits(s, value, 8 * bytes, is_signed);
}

static void transfer(Symbolic *s, const Insn *i, unsigned r, Value address, unsigned bytes, Value *next) {
    if (is_load(i)) {
        next[r] = load(s, address, bytes, i->is_signed);
        return;
    }
    bool certain = !is_conditional(i) && i->op != OP_STORE_EXCLUSIVE;
    s->stores = grown(s->stores, s->store_count, &s->store_room, sizeof(Store));
    s->stores[s->store_count++] = (Store){address, certain ? s->at[r] : unknown, bytes};
}

static Value run_access(Symbolic *s, const Insn *i, Value *next) {
    Value index = with(s, NODE_LSL, operand(s, i, i->m), i->shift);
    Value address = plus(node(s, NODE_ADD, operand(s, i, i->n), index), i->imm);
    if (i->writeback) next[i->n] = plus(s->at[i->n], i->writeback);
    for (unsigned item = 0; item < i->count; item++)
        transfer(s, i, i->list[item], plus(address, 4 * item), i->width / 8, next);
    return address;
}

static Value result_of(Symbolic *s, const Insn *i, Value a, Value b) {
    switch (i->op) {
    case OP_AND: return node(s, NODE_AND, a, b);
    case OP_BIC: return node(s, NODE_AND, a, inverted(s, b));
    case OP_ORR:
    case OP_VMOV: return node(s, NODE_OR, a, b);
    case OP_ORN: return node(s, NODE_OR, a, inverted(s, b));
    case OP_EOR: return node(s, NODE_XOR, a, b);
    case OP_ADD: return node(s, NODE_ADD, a, b);
    case OP_SUB: return node(s, NODE_SUB, a, b);
    case OP_RSB: return node(s, NODE_SUB, b, a);
    case OP_SHIFT: return node(s, NODE_LSL + i->shift_type, a, b);
    case OP_MLA: return node(s, NODE_ADD, operand(s, i, i->a), node(s, NODE_MUL, a, b));
    case OP_MLS: return node(s, NODE_SUB, operand(s, i, i->a), node(s, NODE_MUL, a, b));
    case OP_EXTEND: return node(s, NODE_ADD, a, low_bits(s, b, i->width, i->is_signed));
    case OP_EXTRACT: return low_bits(s, with(s, NODE_LSR, a, i->lowest), i->width, i->is_signed);
    case OP_MOVE_TWO: return a;
    case OP_PKHBT: return node(s, NODE_ADD, low_bits(s, a, 16, false), with(s, NODE_AND, b, 0xFFFF0000));
    case OP_DIVIDE: return i->is_signed ? unknown : node(s, NODE_UDIV, a, b);
    case OP_INSERT: {
        uint32_t mask = low_mask(i->width) << i->lowest;
        Value inserted = with(s, NODE_AND, with(s, NODE_LSL, a, i->lowest), mask);
        return node(s, NODE_OR, inserted, with(s, NODE_AND, b, ~mask));
    }
    default: return unknown;
    }
}

static void set_flags(Symbolic *s, const Insn *i, Value a, Value b, Value unshifted, Value result, Value *next) {
    next[FLAG_N] = next[FLAG_Z] = result;
    if (i->op == OP_ADD) {
        next[FLAG_C] = node(s, NODE_BELOW, result, a);
        next[FLAG_V] = node(s, NODE_AND, node(s, NODE_XOR, result, a), node(s, NODE_XOR, result, b));
    } else if (i->op == OP_SUB || i->op == OP_RSB) {
        Value from = i->op == OP_SUB ? a : b, taken = i->op == OP_SUB ? b : a;
        next[FLAG_C] = negated(s, node(s, NODE_BELOW, from, taken));
        next[FLAG_V] = node(s, NODE_AND, node(s, NODE_XOR, result, from), node(s, NODE_XOR, from, taken));
    } else if (i->op == OP_ADC || i->op == OP_SBC || i->op == OP_MSR || i->op == OP_VMRS) {
        next[FLAG_C] = next[FLAG_V] = unknown;
    } else if (i->op == OP_SHIFT) {
        next[FLAG_C] = unknown;
    } else if (i->imm_sets_carry) {
        next[FLAG_C] = constant(i->imm >> 31);
    } else if (i->shift) { /* the last bit shifted out */
        unsigned bit = i->shift_type == LSL ? 32u - i->shift : i->shift - 1u;
        next[FLAG_C] = low_bits(s, with(s, NODE_LSR, unshifted, bit), 1, false);
    }
}

static void compute(Symbolic *s, const Insn *i, Value *next, Effects *effects) {
    Value a = operand(s, i, i->n), unshifted = i->m == NONE ? constant(i->imm) : operand(s, i, i->m);
    Value b = i->shift_type == RRX ? unknown : with(s, NODE_LSL + i->shift_type, unshifted, i->shift);
    Value result = result_of(s, i, a, b);
    if (i->d != NONE) next[i->d] = result;
    if (i->op == OP_MOVE_TWO) next[i->d2] = b;
    if (i->flags != KEEPS_FLAGS) set_flags(s, i, a, b, unshifted, result, next);
    if (i->op == OP_DIVIDE) effects->divide_cycles = node(s, i->is_signed ? NODE_SDIV_CYCLES : NODE_UDIV_CYCLES, a, b);
}

Effects symbolic_step(Symbolic *s, const Insn *i) {
    Effects effects = {.condition = condition(s, i)};
    uint64_t changed = i->writes | (i->flags != KEEPS_FLAGS ? 15ull << FLAG_C : 0);
    Value next[LOCATIONS];
    for (uint64_t left = changed; left; left &= left - 1) {
        unsigned at = __builtin_ctzll(left);
        next[at] = at < FLAG_C ? unknown : s->at[at];
    }
    if (accesses_memory(i)) effects.address = run_access(s, i, next);
    else if (!i->jumps) compute(s, i, next, &effects);

    for (uint64_t left = changed; left; left &= left - 1) {
        unsigned at = __builtin_ctzll(left);
        if (is_conditional(i)) {
            Value change = node(s, NODE_MUL, node(s, NODE_SUB, next[at], s->at[at]), effects.condition);
            next[at] = node(s, NODE_ADD, s->at[at], change);
        }
        s->at[at] = next[at];
    }
    return effects;
}

void symbolic_start(Symbolic *s) {
    *s = (Symbolic){.node_count = FIRST_COMPUTED, .node_room = 256, .store_room = 16};
    s->nodes = allocate(s->node_room, sizeof(Node));
    s->stores = allocate(s->store_room, sizeof(Store));
    for (uint32_t at = 0; at < LOCATIONS; at++) {
        s->at[at] = (Value){at, 0};
        s->nodes[at].inputs = 1ull << at;
    }
    s->nodes[UNKNOWN].inputs = ~0ull;
}

void symbolic_free(Symbolic *s) {
    free(s->nodes);
    free(s->stores);
}
