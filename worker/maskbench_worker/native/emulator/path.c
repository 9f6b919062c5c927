/* Times a block once for the values that its slice predicts, and notes how far those values may
 * move before the answer changes. */
#include <stdlib.h>
#include <string.h>

#include "machine.h"

/* Beyond this the least recently used path is dropped, so memory stays bounded. */
enum { MAX_PATHS = 32 };

/* The term may fall by `below` and rise by `above`, but must keep its bits under `mask`. */
static void guard(Path *path, Term term, uint32_t below, uint32_t above, uint32_t mask) {
    uint32_t value = *term.base;
    Guard *g = path->guards;
    while (g < path->guards + path->guard_count && g->value != term.base) g++;
    if (g == path->guards + path->guard_count) {
        *g = (Guard){.value = term.base};
        path->guard_count++;
    } else {
        uint32_t was_below = value - g->low, was_above = g->span - was_below;
        if (was_below < below) below = was_below;
        if (was_above < above) above = was_above;
    }
    g->low = value - below;
    g->span = below + above;
    g->mask |= mask;
    g->bits = value & g->mask;
}

static uint32_t pinned(Path *path, Term term) {
    guard(path, term, 0, 0, 0);
    return term_value(term);
}

/* False for a fault, and for an access whose effect the stepper must time. */
static bool predict_access(const Machine *m, Path *path, const Insn *insn, Term term, Facts *facts) {
    const Region *region;
    uint32_t address = facts->address = term_value(term);
    if (memory_check(m, insn, address, &region) || region->kind == REGION_DEVICE) return false;
    uint32_t below = address - region->origin, room = region->size - below;
    if (room < insn->bytes) return false;
    facts->bank = region->bank;
    facts->wait = region->wait;
    if (region->kind == REGION_RNG) {
        pinned(path, term);
        return kind_of(insn) == KIND_LOAD && address % 4 == 0;
    }
    guard(path, term, below, room - insn->bytes, insn->bytes > 2 ? 3 : insn->bytes - 1);
    return true;
}

/* The RNG's page holds one value per register, so a block can read each once. */
static bool note_rng_read(Path *path, uint32_t address, unsigned index) {
    if (address != RNG_SR && address != RNG_DR) return true;
    uint32_t *at = address == RNG_SR ? &path->status_at : &path->data_at;
    if (*at != NO_READ) return false;
    *at = path->cycles;
    path->reads_rng = true;
    if (address == RNG_SR) path->status_index = index;
    return true;
}

static bool time_block(const Machine *m, const Block *block, Path *path) {
    unsigned accesses = 0;
    if (block->uses_fpu && !pinned(path, (Term){&m->fpu_enabled, 0})) return false;
    for (unsigned k = 0; k < block->count; k++) {
        const Insn *insn = &block->insns[k];
        const Prediction *prediction = &block->slice.predictions[k];
        Facts facts = {.executed = !outcome_shows_later(insn)};
        if (prediction->condition.base) facts.executed = pinned(path, prediction->condition);
        if (facts.executed && insn->op == OP_DIVIDE) facts.divide_cycles = pinned(path, prediction->divide_cycles);
        bool accesses_now = facts.executed && accesses_memory(insn);
        if (accesses_now && !predict_access(m, path, insn, prediction->address, &facts)) return false;
        path->cycles += path->costs[k] = pipeline_step(&path->exit, insn, &facts);
        if (accesses_now && !note_rng_read(path, facts.address, k)) return false;
        accesses += accesses_memory(insn);
        path->jumps = facts.executed && insn->jumps;
    }
    const Insn *last = &block->insns[block->count - 1];
    if (outcome_shows_later(last)) path->taken_extra = branch_cycles(last) - 1;
    path->polls = block->slice.repeatable && accesses == 1 && path->status_at != NO_READ && path->taken_extra &&
                  !last->indirect && last->imm == block->start;
    return true;
}

static Path *path_create(const Machine *m, const Block *block) {
    Path *draft = allocate(1, sizeof(Path) + (2 * block->count + 1) * sizeof(Guard)), *path = NULL;
    *draft = (Path){.entry = m->pipeline, .exit = m->pipeline, .status_at = NO_READ, .data_at = NO_READ};
    draft->costs = allocate(block->count, 1);
    if (time_block(m, block, draft)) {
        size_t head = sizeof(Path) + draft->guard_count * sizeof(Guard);
        path = memcpy(allocate(1, head + block->count), draft, head);
        path->costs = memcpy((uint8_t *)path + head, draft->costs, block->count);
    }
    free(draft->costs);
    free(draft);
    return path;
}

void path_settle(Block *block, Path *path) {
    if (!path->runs) return;
    for (unsigned k = 0; k < block->count; k++) {
        block->costs[k].cycles += path->runs * path->costs[k];
        block->costs[k].executions += path->runs;
    }
    block->costs[block->count - 1].cycles += path->taken_runs * path->taken_extra;
    path->runs = path->taken_runs = 0;
}

Path *path_find(Machine *m, Block *block) {
    Path **link = &block->paths, *path;
    for (unsigned seen = 1; (path = *link) && !path_applies(path, m->pipeline); link = &path->next, seen++) {
        if (seen < MAX_PATHS) continue;
        path_settle(block, path);
        free(path);
        path = *link = NULL;
        break;
    }
    if (path) *link = path->next;
    else if (!(path = path_create(m, block))) return NULL;
    path->next = block->paths;
    return block->paths = path;
}
