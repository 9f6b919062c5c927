/* Keeps the nodes of a symbolic run that timing depends on, as a list of operations. */
#include <stdlib.h>

#include "pipeline.h"
#include "symbolic.h"

static const uint32_t zero = 0;

typedef struct {
    Symbolic state;
    Effects *effects;
    Value *stack_lows;
    const uint32_t **places; /* where each node's value will be; NULL while it is not needed */
} Compiler;

static bool needs_condition(const Insn *i) { return cost_needs_condition(i) && !outcome_shows_later(i); }

static void note_stack_pointer(Compiler *c, Slice *slice) {
    Value sp = c->state.at[SP];
    unsigned k = 0;
    while (k < slice->stack_low_count && c->stack_lows[k].node != sp.node) k++;
    if (k == slice->stack_low_count) c->stack_lows[slice->stack_low_count++] = sp;
    else if ((int32_t)(sp.offset - c->stack_lows[k].offset) < 0) c->stack_lows[k] = sp;
}

static bool is_repeatable(const Symbolic *s) {
    uint64_t changed = 0, inputs = 0;
    for (unsigned at = 0; at < LOCATIONS; at++) {
        if (s->at[at].node != at || s->at[at].offset) {
            changed |= 1ull << at;
            inputs |= s->nodes[s->at[at].node].inputs;
        }
    }
    return !s->store_count && !(changed & inputs);
}

/* Calls `visit` on each value that the slice must deliver, with the term that will name it. */
static void each_root(Compiler *c, Slice *slice, const Insn *insns, unsigned count,
                      void (*visit)(Compiler *, Value, Term *)) {
    for (unsigned k = 0; k < count; k++) {
        Prediction *prediction = &slice->predictions[k];
        if (accesses_memory(&insns[k])) visit(c, c->effects[k].address, &prediction->address);
        if (needs_condition(&insns[k])) visit(c, c->effects[k].condition, &prediction->condition);
        if (insns[k].op == OP_DIVIDE) visit(c, c->effects[k].divide_cycles, &prediction->divide_cycles);
    }
    for (unsigned k = 0; k < slice->stack_low_count; k++) visit(c, c->stack_lows[k], &slice->stack_lows[k]);
}

static void need(Compiler *c, Value value, Term *term) {
    (void)term;
    c->places[value.node] = &zero;
}
static void resolve(Compiler *c, Value value, Term *term) { *term = (Term){c->places[value.node], value.offset}; }

static void emit_operations(Compiler *c, Slice *slice, const Engine *engine) {
    const Node *nodes = c->state.nodes;
    for (uint32_t n = c->state.node_count; n-- > FIRST_COMPUTED;) {
        if (c->places[n]) {
            slice->operation_count++;
            need(c, nodes[n].a, NULL);
            need(c, nodes[n].b, NULL);
        }
    }

    const Cpu *cpu = engine->cpu;
    for (unsigned at = 0; at < FLAG_C; at++) c->places[at] = at < S0 ? &cpu->r[at] : &engine->s[at - S0];
    c->places[FLAG_C] = &cpu->c;
    c->places[FLAG_V] = &cpu->v;
    c->places[FLAG_N] = &cpu->n;
    c->places[FLAG_Z] = &cpu->z;

    Operation *operation = slice->operations = allocate(slice->operation_count, sizeof(Operation));
    for (uint32_t n = FIRST_COMPUTED; n < c->state.node_count; n++) {
        if (!c->places[n]) continue;
        operation->op = nodes[n].op;
        resolve(c, nodes[n].a, &operation->a);
        resolve(c, nodes[n].b, &operation->b);
        c->places[n] = &operation++->result;
    }
}

Slice slice_compile(const Insn *insns, unsigned count, const Engine *engine) {
    Slice slice = {.predictions = allocate(count, sizeof(Prediction))};
    Compiler c = {.effects = allocate(count, sizeof(Effects)), .stack_lows = allocate(count, sizeof(Value))};
    bool all_defined = true;

    symbolic_start(&c.state);
    for (unsigned k = 0; k < count && (all_defined = insns[k].op != OP_UNDEFINED); k++) {
        c.effects[k] = symbolic_step(&c.state, &insns[k]);
        if (insns[k].writes & register_bit(SP)) note_stack_pointer(&c, &slice);
    }
    slice.stack_lows = allocate(slice.stack_low_count, sizeof(Term));
    c.places = allocate(c.state.node_count, sizeof *c.places);
    each_root(&c, &slice, insns, count, need);
    slice.complete = all_defined && !c.places[UNKNOWN] && c.state.node_count < UINT16_MAX;
    if (slice.complete) {
        slice.repeatable = is_repeatable(&c.state);
        emit_operations(&c, &slice, engine);
        each_root(&c, &slice, insns, count, resolve);
    }
    symbolic_free(&c.state);
    free(c.effects);
    free(c.stack_lows);
    free(c.places);
    return slice;
}

void slice_free(Slice *slice) {
    free(slice->operations);
    free(slice->stack_lows);
    free(slice->predictions);
}
