/* The leakage models: every change of a register, port or bus goes through a function here. */
#include "machine.h"

INLINE bool is_sensitive(const Prover *p, Value value) { return taint_of(p, value) & (FROM_SHARE | FROM_MASK); }

void probe(Prover *p, Model model, unsigned part, uint32_t earlier, Value old, Value new) {
    Machine *m = machine_of(p);
    if (!(m->call->models >> model & 1) || !(is_sensitive(p, old) || is_sensitive(p, new))) return;
    if (is_trial(p)) return watch_trial(p, old), watch_trial(p, new);
    uint32_t place[] = {p->found.pc, earlier, model, part}, origin = shape_number(p, &m->origins, place, 4);
    if (origin == p->found.origins.count) PUSH(p, p->found.origins, (Origin){p->found.pc, earlier, model, part});
    PUSH(p, p->found.probes, (Probe){is_sensitive(p, old) ? old.word : 0, is_sensitive(p, new) ? new.word : 0, origin});
}

void drive(Prover *p, Model model, unsigned latch, Value value) {
    Core *core = core_of(p);
    if (!(machine_of(p)->call->models >> model & 1)) return;
    value = choose(p, machine_of(p)->active, value, core->latches[latch]);
    probe(p, model, latch, core->latch_writers[latch], core->latches[latch], value);
    core->latches[latch] = value, core->latch_writers[latch] = p->found.pc;
}

void read_on_port(Prover *p, unsigned port, unsigned number) {
    if (number != NONE) drive(p, OPERAND, port, core_of(p)->registers[number]);
}

void write_register(Prover *p, unsigned number, Value value) {
    Core *core = core_of(p);
    Value active = machine_of(p)->active;
    if (number == NONE) return;
    if (number == PC) return (void)(core->next = settle(p, value, VARYING_BRANCH) & ~1u);
    probe(p, VALUE, number, 0, constant(0), choose(p, active, value, constant(0)));
    value = choose(p, active, value, core->registers[number]);
    probe(p, REGISTER, number, core->register_writers[number], core->registers[number], value);
    core->registers[number] = value, core->register_writers[number] = p->found.pc;
    if (number == SP && bits_of(p, value) < p->found.lowest_sp) p->found.lowest_sp = bits_of(p, value);
}

uint32_t settle(Prover *p, Value value, Ending otherwise) {
    if (is_sensitive(p, value)) end(p, otherwise, taint_of(p, value));
    if (taint_of(p, value)) remark(p, FOLLOWED_PUBLIC, &p->found.public_sites);
    return bits_of(p, value);
}
