/* Judges one set of probes. A sum with a mask that nothing else uses is as good as a fresh mask, so it is replaced by
 * one, until few enough shares are left. Every step keeps the joint distribution as it is. */
#include "search.h"

/* The wire of a gate, or 0. */
INLINE uint32_t copy_of(const Search *s, uint32_t gate) {
    uint32_t wire = s->copies.at[gate];
    return wire < s->wires.count && s->wires.at[wire].original == gate ? wire : 0;
}

static uint32_t copy_circuit(Prover *p, uint32_t top) {
    Search *s = search_of(p);
    for (s->stack.count = 0, PUSH(p, s->stack, top); s->stack.count;) {
        const uint32_t number = s->stack.at[s->stack.count - 1];
        Gate gate = s->gates.at[number];
        uint32_t a = is_variable(&gate) ? ONES : copy_of(s, gate.a / 2),
                 b = is_variable(&gate) ? ONES : copy_of(s, gate.b / 2);
        if (copy_of(s, number)) s->stack.count--;
        else if (!a) PUSH(p, s->stack, gate.a / 2);
        else if (!b) PUSH(p, s->stack, gate.b / 2);
        else {
            if (!is_variable(&gate)) gate.a = 2 * a + gate.a % 2, gate.b = 2 * b + gate.b % 2;
            s->copies.at[number] = PUSH(p, s->wires, (Wire){gate, number});
            s->stack.count--;
        }
    }
    return s->copies.at[top];
}

Need *need_of(Prover *p, const Gate *share) {
    Search *s = search_of(p);
    uint32_t key = key_of(p, share), *at = &s->need_of.at[key];
    if (*at >= s->needs.count || s->needs.at[*at].key != key)
        *at = PUSH(p, s->needs, (Need){key, share_of(p, share)->traits & IS_PLAIN ? 1 : low_mask(p->share_count)});
    return &s->needs.at[*at];
}

bool is_complete(const Need *need) { return need->perhaps == need->all; }

/* Counts each wire's users, and takes every share that is left as needed. */
static void survey(Prover *p) {
    Search *s = search_of(p);
    Wire *wires = s->wires.at;
    spend(p, s->wires.count);
    s->needs.count = 0;
    EACH (wire, s->wires) wire->users = 0;
    EACH (row, s->rows) wires[*row].users++;
    for (const Wire *wire = wires + s->wires.count; --wire > wires;) {
        if (!wire->users) continue;
        if (wire->gate.kind == G_SHARE) need_of(p, &wire->gate)->perhaps |= 1u << share_of(p, &wire->gate)->index;
        else if (!is_variable(&wire->gate)) wires[wire->gate.a / 2].users++, wires[wire->gate.b / 2].users++;
    }
}

static bool is_too_much(const Search *s, const Need *need, uint32_t indices) {
    if (s->notion == PROBING) return indices == need->all;
    return __builtin_popcount(indices & ~s->output_indices) > s->internal_count;
}

static bool may_leak(const Search *s) {
    EACH (need, s->needs)
        if (is_too_much(s, need, need->perhaps)) return true;
    return false;
}

INLINE bool is_lone_mask(const Wire *wire) { return wire->gate.kind == G_RANDOM && wire->users == 1; }

static bool eliminate_masks(Prover *p) {
    Search *s = search_of(p);
    bool has_changed = false;
    EACH (wire, s->wires) {
        Gate *gate = &wire->gate;
        if (!wire->users) continue;
        /* Fewer than all shares of a secret are independent of it. */
        if (gate->kind == G_SHARE && s->notion == PROBING && !is_complete(need_of(p, gate)))
            gate->kind = share_of(p, gate)->traits & HAS_UNIFORM_BITS ? G_RANDOM : G_FIXED;
        if (gate->kind == G_XOR && (is_lone_mask(&s->wires.at[gate->a / 2]) || is_lone_mask(&s->wires.at[gate->b / 2])))
            gate->kind = G_RANDOM, has_changed = true;
    }
    return has_changed;
}

Judgement judge(Prover *p, const Target *const *targets, unsigned count) {
    Search *s = search_of(p);
    ZEROS(p, s->wires, 1);
    s->rows.count = s->internal_count = s->output_indices = 0;
    for (unsigned k = 0; k < count; k++) {
        const Target *target = targets[k];
        s->internal_count += !target->is_output || s->notion == NI;
        if (target->is_output && s->notion == PINI)
            s->output_indices |= 1u << p->found.outputs.at[target->number].index;
        for (uint32_t at = target->first; at < target->first + target->count; at++) {
            uint32_t wire = copy_circuit(p, s->roots.at[at]);
            if (!s->wires.at[wire].users++) PUSH(p, s->rows, wire);
        }
    }
    spend(p, 2 * s->wires.count);
    for (bool is_linear_done = false;;) {
        survey(p);
        if (!may_leak(s)) return SAFE;
        if (eliminate_masks(p)) continue;
        if (is_linear_done) break;
        is_linear_done = !eliminate_linear_masks(p);
    }
    survey(p), enumerate_parts(p);
    EACH (need, s->needs)
        if (is_too_much(s, need, need->surely)) return LEAKING;
    return may_leak(s) ? DOUBTFUL : SAFE;
}
