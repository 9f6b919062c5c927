/* The measured window, and the check that calls keep their callee-saved registers. */
#include <stdlib.h>
#include <string.h>

#include "machine.h"

enum { WATCHED_CALLS = 4, CALLEE_SAVED = 0x0FF0 | 1 << SP };

static void open_window(Machine *m, uint32_t entry) {
    m->window = (Window){.entry_sp = m->engine.cpu->r[SP], .state = WINDOW_OPEN};
    m->window_start = m->totals;
    stacks_open(m);
    m->limit_at = m->max_cycles < NEVER - m->totals.cycles ? m->totals.cycles + m->max_cycles : NEVER;
    /* Nothing that ran before may show in the numbers. */
    m->pipeline = PIPELINE_AFTER_BRANCH;
    m->unready_at = NEVER;
    trng_reset(&m->trng, m->seed);
    flash_empty(&m->flash);
    loop_check_restart(m);
    if (!m->profiled) return;
    m->tree = calltree_create(entry, &m->totals);
    EACH_BLOCK (m, block) {
        block_settle(block);
        for (uint32_t k = 0; k < block->count; k++) block->costs[k].cycles = block->costs[k].executions = 0;
    }
}

static void collect_costs(Machine *m) {
    size_t room = 0;
    EACH_BLOCK (m, block) {
        room += block->count;
    }
    m->costs = allocate(room, sizeof(InstructionCost));
    EACH_BLOCK (m, block) {
        block_settle(block);
        for (uint32_t k = 0; k < block->count; k++)
            if (block->costs[k].executions) m->costs[m->cost_count++] = block->costs[k];
    }
}

void window_close(Machine *m) {
    if (m->window.state != WINDOW_OPEN) return;
    const Totals *end = &m->totals, *start = &m->window_start;
    if (end->cycles > m->limit_at) request_stop(m, STOP_CYCLE_LIMIT, current_pc(m), 0);
    m->window.totals = (Totals){end->cycles - start->cycles, end->instructions - start->instructions,
                                end->random_words - start->random_words, end->rng_wait_cycles - start->rng_wait_cycles};
    stacks_close(m);
    m->window.returned = m->engine.cpu->r[0];
    m->window.state = WINDOW_CLOSED;
    m->limit_at = end->cycles + m->budget;
    m->attention_at = 0;
    if (!m->tree) return;
    calltree_charge(m->tree, end);
    m->window.last_node = m->tree->current;
    m->finished_tree = m->tree;
    m->tree = NULL;
    collect_costs(m);
}

bool window_notes(const Machine *m, uint32_t address) {
    for (const Watch *w = m->watches; w < m->watches + m->watch_count; w++)
        if ((w->calls_left && w->entry == address) || (w->pending && w->return_to == address)) return true;
    return false;
}

static void enter_watched(Machine *m, Watch *w) {
    const uint32_t *r = m->engine.cpu->r;
    if (w->pending) { /* recursion, or a loop back to the first instruction */
        w->nested += (r[LR] & ~1u) == w->return_to && r[SP] < w->core[SP] && m->jumped && m->block->calls;
        return;
    }
    if (w == m->watches) open_window(m, w->entry);
    else if (m->window.state != WINDOW_OPEN) return;
    memcpy(w->core, r, sizeof w->core);
    memcpy(w->fpu, m->engine.s + 16, sizeof w->fpu);
    w->pending = true;
    w->return_to = r[LR] & ~1u;
    block_renote(m, w->return_to);
}

static void leave_watched(Machine *m, Watch *w) {
    uint64_t changed = 0;
    if (w->nested) {
        w->nested--;
        return;
    }
    for (unsigned k = 0; k < 16; k++) {
        changed |= (uint64_t)(w->core[k] != m->engine.cpu->r[k]) << k & CALLEE_SAVED;
        changed |= (uint64_t)(w->fpu[k] != m->engine.s[16 + k]) << (S0 + 16 + k);
    }
    if (changed && !m->stop.reason) {
        request_stop(m, STOP_CLOBBERED, current_pc(m), w->entry);
        m->stop.detail = changed;
    }
    w->pending = false;
    w->calls_left--;
    block_renote(m, w->entry);
    block_renote(m, w->return_to);
    if (w == m->watches) window_close(m);
}

/* After a tail call two watches end together, and the later entry is the one to blame. */
void window_visit(Machine *m, uint32_t address) {
    for (Watch *w = m->watches + m->watch_count; w-- > m->watches;)
        if (w->pending && w->return_to == address) leave_watched(m, w);
    for (Watch *w = m->watches; w < m->watches + m->watch_count; w++)
        if (w->calls_left && w->entry == address) enter_watched(m, w);
}

static void prepare(Machine *m, uint64_t seed, uint64_t max_cycles, bool profiled) {
    free(m->tree);
    free(m->finished_tree);
    free(m->costs);
    m->tree = m->finished_tree = NULL;
    m->costs = NULL;
    m->cost_count = m->watch_count = 0;
    m->seed = seed;
    m->max_cycles = max_cycles;
    m->profiled = profiled;
    m->window.state = WINDOW_AWAITED;
}

void mb_await_call(Machine *m, uint32_t entry, uint64_t seed, uint64_t max_cycles, bool profiled,
                   const uint32_t *watched, uint32_t count) {
    prepare(m, seed, max_cycles, profiled);
    m->watches[m->watch_count++] = (Watch){.entry = entry, .calls_left = 1};
    for (uint32_t k = 0; k < count && m->watch_count < MAX_WATCHES; k++)
        if (watched[k] != entry)
            m->watches[m->watch_count++] = (Watch){.entry = watched[k], .calls_left = WATCHED_CALLS};
    for (uint32_t k = 0; k < m->watch_count; k++) block_renote(m, m->watches[k].entry);
}

void mb_measure_all(Machine *m, uint32_t entry, uint64_t seed, uint64_t max_cycles, bool profiled) {
    prepare(m, seed, max_cycles, profiled);
    open_window(m, entry);
}

const Window *mb_window(Machine *m) {
    window_close(m);
    return &m->window;
}

uint32_t mb_call_tree(Machine *m, const CallNode **nodes) {
    if (!m->finished_tree) return 0;
    *nodes = m->finished_tree->nodes;
    return m->finished_tree->count;
}

uint32_t mb_call_frames(Machine *m, const Frame **frames) {
    if (!m->finished_tree) return 0;
    *frames = m->finished_tree->frames;
    return m->finished_tree->depth;
}

uint32_t mb_instruction_costs(Machine *m, const InstructionCost **costs) {
    *costs = m->costs;
    return m->cost_count;
}
