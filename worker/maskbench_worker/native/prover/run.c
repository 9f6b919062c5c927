/* Follows the instruction stream, which must be the same whatever the shares and masks are. */
#include <stdlib.h>

#include "../thumb/devices.h"
#include "machine.h"

void end(Prover *p, Ending ending, uint32_t detail) {
    p->ending = ending, p->found.detail = detail;
    longjmp(p->escape, 1);
}

static const Bank *flash_of(const Prover *p) { return &machine_of(p)->memories[machine_of(p)->memory_count - 1].bank; }

static Ending furnish(Prover *p, const Bank *banks, uint32_t count) {
    ENTER(p);
    ZEROS(p, p->machine, 1);
    ZEROS(p, p->found.words, 1);
    Machine *m = machine_of(p);
    for (Memory *memory = m->memories; m->memory_count < count; memory++) {
        memory->bank = banks[m->memory_count++];
        for (Memory *other = m->memories; other < memory; other++)
            if (other->bank.contents == memory->bank.contents) memory->cells = other->cells;
        if (memory->bank.writable && !memory->cells.at) ZEROS(p, memory->cells, memory->bank.size);
    }
    ZEROS(p, m->code, flash_of(p)->size / 2);
    RESERVE(p, m->fetched, m->code.count);
    return DONE;
}

Prover *prove_open(const Bank *banks, uint32_t count, uint32_t shares, uint64_t max_bytes) {
    Prover *p = count && count <= MAX_BANKS && shares <= MAX_SHARES ? calloc(1, sizeof *p) : NULL;
    if (!p) return NULL;
    p->share_count = shares, p->max_bytes = max_bytes, p->max_work = UINT64_MAX;
    return furnish(p, banks, count) == DONE ? p : (prove_close(p), NULL);
}

void prove_close(Prover *p) { release_all(p), free(p); }

Fetched *fetch(Prover *p, uint32_t pc) {
    Machine *m = machine_of(p);
    const Bank *flash = flash_of(p);
    uint32_t offset = pc - flash->origin;
    if (offset > flash->size - 4) end(p, WILD_JUMP, pc);
    if (!m->code.at[offset / 2]) {
        uint16_t halves[2];
        memcpy(halves, flash->contents + offset, sizeof halves);
        m->code.at[offset / 2] = 1 + PUSH(p, m->fetched, (Fetched){thumb_decode(pc, halves[0], halves[1])});
    }
    return &m->fetched.at[m->code.at[offset / 2] - 1];
}

void remark(Prover *p, uint8_t what, Numbers *sites) {
    Fetched *fetched = fetch(p, p->found.pc);
    if (!(fetched->seen & what)) fetched->seen |= what, PUSH(p, *sites, p->found.pc);
}

Ending prove_note(Prover *p, const Note *notes, uint32_t count) {
    ENTER(p);
    for (uint32_t k = 0; k < count; k++) {
        Fetched *fetched = fetch(p, notes[k].address);
        const Insn *in = &fetched->insn;
        p->found.pc = in->address;
        if (in->op != OP_ORR || in->n != NONE || in->m == NONE || in->shift) end(p, UNKNOWN_INSTRUCTION, 0);
        fetched->note = notes[k];
    }
    return DONE;
}

/* After the `mov`, whose operands were these. A public value may then steer the call, so it becomes a new leaf. */
static void declare(Prover *p, const Fetched *fetched, Value value, Value index) {
    Note note = fetched->note;
    if (is_trial(p)) machine_of(p)->has_strayed = true;
    if (is_trial(p) || !(taint_of(p, value) & (FROM_SHARE | FROM_MASK))) return;
    note.word = value.word;
    if (note.index_register != NONE) note.index = settle(p, index, VARYING_ADDRESS);
    if (note.index >= p->share_count) end(p, WILD_INDEX, note.index);
    PUSH(p, p->found.declared, note);
    if (note.kind == PUBLIC_VALUE)
        core_of(p)->registers[fetched->insn.d] =
            new_leaf(p, W_PUBLIC, bits_of(p, value), word_at(p, value.word)->varying);
}

static void access_special_register(Prover *p, const Insn *in) {
    Core *core = core_of(p);
    Value *primask = core->interrupt_masks, *basepri = primask + 1, *faultmask = primask + 2;
    if (in->op == OP_CPS) {
        if (in->mask & 2) *primask = constant(in->imm);
        if (in->mask & 1) *faultmask = constant(in->imm);
        return;
    }
    Value *special = in->imm == SPECIAL_PRIMASK     ? primask
                     : in->imm == SPECIAL_BASEPRI   ? basepri
                     : in->imm == SPECIAL_FAULTMASK ? faultmask
                                                    : NULL;
    if (in->op == OP_MRS && in->imm == SPECIAL_IPSR) special = &core->registers[NONE];
    if (!special) end(p, UNKNOWN_INSTRUCTION, 0);
    if (in->op == OP_MRS) write_register(p, in->d, *special);
    else *special = BY(W_AND, core->registers[in->n], special == basepri ? 255 : 1);
}

static void branch(Prover *p, const Insn *in) {
    read_on_port(p, PORT_B, in->m);
    write_register(p, PC, in->m == NONE ? constant(in->imm) : core_of(p)->registers[in->m]);
    if (in->op == OP_CALL) write_register(p, LR, constant((in->address + in->size) | 1));
}

void execute(Prover *p, Fetched *fetched, Value holds) {
    Core *core = core_of(p);
    const Insn *in = &fetched->insn;
    const bool in_it_block = core->it_state;
    core->registers[PC] = constant(in->address + 4), core->next = in->address + in->size;
    core->it_state = advance_it_state(core->it_state);
    /* CBZ reads its register whichever way it goes. */
    machine_of(p)->active = constant(ONES);
    if (in->op == OP_BRANCH) read_on_port(p, PORT_A, in->n);
    if (!holds.word && !holds.bits) return;

    Value noted = core->registers[in->m], index = core->registers[fetched->note.index_register];
    machine_of(p)->active = holds;
    if (!can_interpret(in)) end(p, UNKNOWN_INSTRUCTION, 0);
    else if (in->op >= OP_AND) compute(p, in, in->flags == SETS_FLAGS || (in->flags && !in_it_block));
    else if (in->op >= OP_TABLE_BRANCH) transfer(p, in);
    else if (in->op >= OP_BRANCH) branch(p, in);
    else if (in->op == OP_IT) core->it_state = in->imm;
    else if (in->op <= OP_CPS) access_special_register(p, in);
    if (fetched->note.kind) declare(p, fetched, noted, index);
}

Value condition_of(Prover *p, const Insn *in) {
    uint8_t it_state = core_of(p)->it_state;
    unsigned condition = it_state ? it_state >> 4 : in->condition;
    return condition == ALWAYS ? constant(ONES) : condition_value(p, condition, in->n);
}

/* Whether it takes the same time when it is skipped, and changes only what `choose` can keep. */
static bool can_be_selected(const Fetched *fetched) {
    const Insn *in = &fetched->insn;
    bool sets_ge = in->op == OP_PARALLEL_ADD || in->op == OP_PARALLEL_SUB;
    return in->op >= OP_AND && in->op != OP_DIVIDE && !sets_ge && !in->jumps && !fetched->note.kind;
}

void step(Prover *p) {
    Fetched *fetched = fetch(p, core_of(p)->next);
    p->found.pc = fetched->insn.address;
    Value holds = condition_of(p, &fetched->insn);
    if (holds.word && !can_be_selected(fetched)) {
        bool jumps = fetched->insn.jumps;
        if (jumps && (taint_of(p, holds) & ~FROM_PUBLIC) == FROM_MASK)
            holds = constant(-accept_masks(p, fetched, holds));
        else holds = constant(settle(p, holds, jumps ? VARYING_BRANCH : VARYING_CONDITION));
    }
    execute(p, fetched, holds);
}

Ending prove_run(Prover *p, const Call *call) {
    ENTER(p);
    Machine *m = machine_of(p);
    m->call = call, m->core = (Core){.next = call->entry, .generator = call->seed};
    /* As in the tracer, only Z is set. */
    m->core.flags[ZERO].kind = IS_ZERO;
    for (unsigned number = 0; number < REGISTERS; number++)
        m->core.registers[number] = constant(call->registers[number]);
    p->found.lowest_sp = call->registers[SP];
    for (p->found.steps = 0; m->core.next != HOST_RETURN; p->found.steps++) {
        if (p->found.steps == call->max_steps) end(p, ENDLESS, 0);
        step(p);
    }
    return DONE;
}
