/* Follows the instruction stream. Where a branch sends lanes different ways, each way runs without
 * samples until all have met again, so that the traces stay aligned. */
#include <stdlib.h>

#include "tracer.h"

#define HOST_RETURN 0xFFFFFF00u
/* Instead of the next address: each lane's is in `targets`. */
#define PARTED 1u

static const Bank *flash_of(const Tracer *t) { return &t->memories[t->memory_count - 1].bank; }

INLINE Insn *fetch(Tracer *t, uint32_t pc) {
    const Bank *flash = flash_of(t);
    uint32_t offset = pc - flash->origin;
    if (offset > flash->size - 4) return NULL;
    Insn *in = &t->code[offset / 2].insn;
    if (!in->size) {
        uint16_t halves[2];
        memcpy(halves, flash->contents + offset, sizeof halves);
        *in = thumb_decode(pc, halves[0], halves[1]);
        if (!can_interpret(in)) in->op = OP_UNDEFINED;
    }
    return in;
}

/* All ones where the condition holds. */
static void evaluate(const Tracer *t, unsigned condition, unsigned tested, uint32_t *holds) {
    const uint32_t *n = t->negative, *nonzero = t->nonzero, *c = t->carry, *v = t->overflow;
    uint32_t invert = condition & 1;
#define WHERE(test) \
    EACH_LANE holds[i] = -((uint32_t)(test) ^ invert); \
    break
    switch (condition >> 1) {
    case 0: WHERE(!nonzero[i]);
    case 1: WHERE(c[i]);
    case 2: WHERE(n[i] >> 31);
    case 3: WHERE(v[i] >> 31);
    case 4: WHERE(c[i] & !!nonzero[i]);
    case 5: WHERE(~(n[i] ^ v[i]) >> 31);
    case 6: WHERE(~(n[i] ^ v[i]) >> 31 & !!nonzero[i]);
    case 7: WHERE(1);
    default: WHERE(!t->registers[tested][i]);
    }
}

/* Whether the active lanes hold one value, which goes to `common`. */
INLINE bool agree(const Tracer *t, const uint32_t *values, uint32_t *common) {
    if (!t->masked) return *common = values[0], is_uniform(values);
    uint32_t some = 0, all = ~0u;
    EACH_LANE some |= values[i] & t->active[i], all &= values[i] | ~t->active[i];
    return *common = some, !(some & ~all);
}

void observe(Tracer *t, const Insn *in, SiteKind kind, const uint32_t *values, uint8_t taint) {
    uint32_t common;
    if (!t->traced || is_public(taint)) return;
    if (!site_number(in, kind)) {
        if (!agree(t, values, &common)) stop(t, NEW_SITE, kind);
        return;
    }
    Site *site = &t->sites[site_number(in, kind) - 1];
    site->executions++, site->taint |= taint;
    for (unsigned i = 0; i < LANES; i++)
        if (!t->masked || t->active[i]) site->sum[i] += values[i], site->hash[i] = site->hash[i] * MIX_STEP + values[i];
}

INLINE void branch(Tracer *t, const Insn *in) {
    Lanes values;
    uint32_t target = in->imm, next = t->pc + in->size;
    read_on_port(t, PORT_A, in->n), read_on_port(t, PORT_B, in->m);
    if (in->m != NONE) {
        write_register(t, PC, t->registers[in->m], t->taints.of[in->m]);
    } else {
        evaluate(t, in->condition, in->n, values);
        EACH_LANE values[i] = values[i] ? target : next;
        write_register(t, PC, values, in->condition == ALWAYS ? 0 : t->taints.of[in->n == NONE ? FLAGS : in->n]);
    }
    if (in->op == OP_CALL) {
        EACH_LANE values[i] = next | 1;
        write_register(t, LR, values, 0);
    }
}

INLINE void execute(Tracer *t, const Insn *in, bool in_it_block) {
    if (in->n == PC || in->m == PC) EACH_LANE t->registers[PC][i] = t->pc + 4;
    if (in->op >= OP_AND) compute(t, in, in->flags == SETS_FLAGS || (in->flags && !in_it_block));
    else if (in->op >= OP_TABLE_BRANCH) transfer(t, in);
    else if (in->op >= OP_BRANCH) branch(t, in);
    else if (in->op == OP_IT) t->it_state = in->imm;
    else if (in->op == OP_UNDEFINED) stop(t, UNKNOWN_INSTRUCTION, 0);
    else if (in->op <= OP_CPS) access_special_register(t, in);
}

/* It takes its samples whether or not its condition holds. */
static __attribute__((noinline)) void execute_conditionally(Tracer *t, const Insn *in) {
    Lanes holds, outer;
    bool was_masked = t->masked;
    uint32_t common;
    evaluate(t, t->it_state >> 4, NONE, holds);
    /* Skipping these saves cycles. Skipping any other does not. */
    if ((accesses_memory(in) && in->op != OP_TABLE_BRANCH) || in->op == OP_DIVIDE)
        observe(t, in, SITE_CONDITION, holds, t->taints.of[FLAGS]);
    memcpy(outer, t->active, sizeof outer);
    if (!agree(t, holds, &common) || !common) {
        EACH_LANE t->active[i] = holds[i] & (was_masked ? outer[i] : ~0u);
        t->masked = true;
    }
    t->taints.of[PC] = 0;
    execute(t, in, true);
    if (t->jumped) EACH_LANE t->targets[i] = holds[i] ? t->targets[i] : t->pc + in->size;
    if (t->jumped) t->taints.of[PC] |= t->taints.of[FLAGS];
    memcpy(t->active, outer, sizeof outer);
    t->masked = was_masked;
    t->it_state = advance_it_state(t->it_state);
}

static void note_stack(Tracer *t) {
    uint32_t lowest = t->outcome.lowest_sp;
    for (unsigned i = 0; i < LANES; i++) lowest = t->registers[SP][i] < lowest ? t->registers[SP][i] : lowest;
    t->outcome.lowest_sp = lowest;
}

/* Executes the instruction at `pc`, and gives the next address. */
INLINE uint32_t step(Tracer *t, uint32_t pc, const Insn **executed, uint64_t max_steps) {
    const Insn *in = *executed = fetch(t, pc);
    uint32_t next;
    if (!in) return stop(t, WILD_JUMP, pc), pc;
    t->pc = pc, t->jumped = false;
    if (++t->outcome.executed > max_steps) stop(t, ENDLESS, 0);
    if (t->it_state) execute_conditionally(t, in);
    else execute(t, in, false);
    if (in->writes >> SP & 1) note_stack(t);
    if (!t->jumped) return pc + in->size;
    bool together = agree(t, t->targets, &next);
    if (site_number(in, SITE_BRANCH)) observe(t, in, SITE_BRANCH, t->targets, t->taints.of[PC]);
    else if (!together) stop(t, NEW_SITE, SITE_BRANCH);
    return together ? next : PARTED;
}

typedef struct {
    uint64_t lanes;
    uint32_t pc;
    Taints taints;
} Way;

static unsigned part_ways(const Tracer *t, uint64_t lanes, Way *ways) {
    unsigned count = 0;
    for (; lanes; lanes &= ~ways[count++].lanes) {
        ways[count] = (Way){0, t->targets[__builtin_ctzll(lanes)], t->taints};
        for (unsigned i = 0; i < LANES; i++)
            ways[count].lanes |= (uint64_t)(t->targets[i] == ways[count].pc) << i & lanes;
    }
    return count;
}

static __attribute__((noinline)) void run_ways(Tracer *t, Site *site, uint32_t join, const Call *call) {
    Way ways[LANES];
    Taints joined = {0};
    const Insn *in;
    uint32_t sampling = t->sampling;
    t->sampling = 0, t->open_site = site, t->control_taint = t->taints.of[PC];
    for (unsigned count = part_ways(t, UINT64_MAX, ways); count && !t->outcome.ending;) {
        Way way = ways[--count];
        t->taints = way.taints, t->masked = way.lanes != UINT64_MAX;
        EACH_LANE t->active[i] = -(uint32_t)(way.lanes >> i & 1);
        while (way.pc != join && way.pc != PARTED && !t->outcome.ending) {
            if (way.pc == HOST_RETURN || (way.pc == call->traced_entry && !t->traced && t->storing == STORED))
                t->pc = site->address, stop(t, NO_JOIN, 0);
            else way.pc = step(t, way.pc, &in, call->max_steps);
        }
        if (way.pc == PARTED) count += part_ways(t, way.lanes, ways + count);
        else
            for (unsigned number = 0; number < TAINTS; number++) joined.of[number] |= t->taints.of[number];
    }
    t->taints = joined, t->masked = false;
    t->sampling = sampling, t->open_site = NULL, t->control_taint = 0;
}

static void prepare(Tracer *t, const Call *call, const uint64_t *seeds, const Recording *recording) {
    memset(t, 0, offsetof(Tracer, memories));
    for (unsigned number = 0; number < REGISTERS; number++) EACH_LANE t->registers[number][i] = call->registers[number];
    memcpy(t->generators, seeds, sizeof t->generators);
    t->call = call, t->recording = *recording, t->zero_masks = call->zero_masks;
    t->has_public = call->public_entry_count || call->public_byte_count;
    t->storing = STORED, t->outcome.lowest_sp = call->registers[SP];
    EACH_SPREAD_WORD(t, memory, index) memory->known[index].use = 0;
    for (Site *site = t->sites; site < t->sites + t->site_count; site++)
        *site = (Site){.address = site->address, .kind = site->kind, .join = site->join};
}

/* A call under way, or with `return_to` 0 none. */
typedef struct {
    uint32_t return_to, sp;
} Frame;

INLINE Frame entered(const Tracer *t) { return (Frame){t->registers[LR][0] & ~1u, t->registers[SP][0]}; }
INLINE bool has_returned(const Tracer *t, Frame frame, uint32_t pc) {
    return pc == frame.return_to && t->registers[SP][0] >= frame.sp;
}

INLINE bool is_public_entry(const Call *call, uint32_t pc) {
    for (uint32_t k = 0; k < call->public_entry_count; k++)
        if (call->public_entries[k] == pc) return true;
    return false;
}

/* Samples are taken inside the traced function, and outside the public ones. */
INLINE void follow_calls(Tracer *t, uint32_t pc, Frame *traced, Frame *public) {
    if (has_returned(t, *traced, pc)) traced->return_to = 0;
    if (has_returned(t, *public, pc)) public->return_to = 0, t->storing = STORED, publish_results(t);
    if (!traced->return_to && pc == t->call->traced_entry) *traced = entered(t);
    if (!public->return_to && is_public_entry(t->call, pc)) *public = entered(t), t->storing |= STORED_IN_PUBLIC;
    t->traced = traced->return_to && !public->return_to;
    t->sampling = t->traced ? t->recording.models : 0;
}

const Outcome *leak_run(Tracer *t, const Call *call, const uint64_t seeds[LANES], const Recording *recording) {
    uint32_t returns[CALL_DEPTH] = {HOST_RETURN}, depth = 0;
    Frame traced = {0}, public = {0};
    const Insn *in;
    prepare(t, call, seeds, recording);
    for (uint32_t pc = call->entry; pc != HOST_RETURN && !t->outcome.ending;) {
        if (pc == traced.return_to || pc == call->traced_entry || call->public_entry_count)
            follow_calls(t, pc, &traced, &public);
        uint32_t next = step(t, pc, &in, call->max_steps);
        if (t->outcome.ending) break;
        if (t->traced) t->outcome.steps++, t->outcome.path = (t->outcome.path + pc) * MIX_STEP;
        if (t->jumped) {
            if (in->op == OP_CALL && next != pc + in->size) returns[++depth % CALL_DEPTH] = pc + in->size;
            if (site_number(in, SITE_BRANCH)) {
                Site *site = &t->sites[site_number(in, SITE_BRANCH) - 1];
                next = site->join ? site->join : returns[depth % CALL_DEPTH];
                run_ways(t, site, next, call);
            }
            if (depth && next == returns[depth % CALL_DEPTH]) depth--;
        }
        pc = next;
    }
    stop(t, RETURNED, 0);
    flush_samples(t);
    memcpy(t->outcome.returned, t->registers[0], sizeof t->outcome.returned);
    return &t->outcome;
}

void leak_add_site(Tracer *t, uint32_t address, uint32_t kind, uint32_t join) {
    Insn *in = fetch(t, address);
    if (!in || t->site_count == MAX_SITES) return;
    t->sites[t->site_count] = (Site){.address = address, .kind = kind, .join = join};
    ((Fetched *)in)->site[kind] = ++t->site_count;
}

const Site *leak_sites(Tracer *t) { return t->sites; }

uint32_t leak_successors(Tracer *t, uint32_t address, bool conditional, uint32_t next[2]) {
    const Insn *in = fetch(t, address);
    next[0] = 0;
    if (!in || in->op == OP_UNDEFINED) return 1;
    if (!in->jumps || in->op == OP_CALL) return next[0] = address + in->size, 1;
    if (!in->indirect) next[0] = in->imm;
    next[1] = address + in->size;
    return conditional || is_conditional(in) ? 2 : 1;
}

uint32_t leak_conditional_count(Tracer *t, uint32_t address) {
    const Insn *in = fetch(t, address);
    return in ? it_block_length(in) : 0;
}
