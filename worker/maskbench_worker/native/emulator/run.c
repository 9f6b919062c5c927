/* The hot path: Unicorn calls on_block before each block. */
#include <string.h>

#include "machine.h"

uint32_t current_pc(const Machine *m) {
    if (m->stepping || !m->block) return m->last_pc;
    return m->block->insns[m->block->count - 1].address;
}

void request_stop(Machine *m, StopReason reason, uint32_t pc, uint32_t address) {
    if (!m->stop.reason) m->stop = (Stop){reason, pc, address, m->systick.in_handler, 0};
    m->attention_at = 0;
    unicorn.emu_stop(m->engine.uc);
}

void charge_last_instruction(Machine *m, uint64_t cycles) {
    m->totals.cycles += cycles;
    m->block->costs[m->block->count - 1].cycles += cycles;
    m->pipeline = PIPELINE_AFTER_BRANCH;
}

/* Only now does it show whether the last block's branch was taken. */
static inline void settle_last_block(Machine *m, uint32_t next) {
    Path *path = m->path;
    if (LIKELY(path)) {
        bool taken = path->taken_extra && next != m->block->start + m->block->size;
        m->jumped = taken || path->jumps;
        if (taken) {
            m->totals.cycles += path->taken_extra;
            path->taken_runs++;
            m->pipeline = PIPELINE_AFTER_BRANCH;
        }
        m->path = NULL;
    } else if (m->stepping) {
        stepper_finish(m);
    }
}

void leave_block(Machine *m, uint32_t next) { settle_last_block(m, next); }

static bool predict_load(const Machine *m, uint32_t address, uint32_t bytes, uint32_t *value) {
    const Region *region = region_at(m, address);
    /* A path that reads DR is only taken if the word is ready, and if it reads no second one. */
    if (address == RNG_DR && bytes == 4) {
        *value = m->trng.next_word;
        return true;
    }
    if (!region || region->kind > REGION_FLASH || address - region->origin > region->size - 4) return false;
    memcpy(value, region->host + (address - region->origin), 4);
    *value &= ~0u >> (32 - 8 * bytes);
    return true;
}

static bool evaluate(const Machine *m, const Slice *slice) {
    for (Operation *o = slice->operations, *end = o + slice->operation_count; o < end; o++) {
        uint32_t a = term_value(o->a), b = term_value(o->b);
        if (o->op == NODE_LOAD) {
            if (!predict_load(m, a, b, &o->result)) return false;
        } else if (o->op == NODE_AT_LEAST) {
            if (a < b) return false;
        } else {
            o->result = node_apply(o->op, a, b);
        }
    }
    return true;
}

static inline bool run_predicted(Machine *m, Block *block) {
    const Slice *slice = &block->slice;
    if (!m->predicts || !slice->complete || (slice->operation_count && !evaluate(m, slice))) return false;
    Path *path = block->paths;
    if (UNLIKELY(!path || !path_applies(path, m->pipeline)) && !(path = path_find(m, block))) return false;

    uint32_t lowest_sp = m->lowest_sp;
    for (unsigned k = 0; k < slice->stack_low_count; k++) {
        uint32_t sp = term_value(slice->stack_lows[k]);
        if (UNLIKELY(sp < m->stack_limit || (block->may_switch_stacks && is_off_known_stack(m, sp)))) return false;
        if (sp < lowest_sp) lowest_sp = sp;
    }
    if (path->reads_rng && !rng_serve_path(m, block, path)) return false;
    m->lowest_sp = lowest_sp;
    note_stack_top(m);
    m->totals.cycles += path->cycles;
    m->totals.instructions += block->count;
    m->pipeline = path->exit;
    m->block = block;
    m->path = path;
    path->runs++;
    return true;
}

static void run_stepped(Machine *m, Block *block) {
    if (block->hooked || m->all_hooked) {
        m->previous_block = m->block;
        m->block = block;
        m->stepping = true;
        m->next_step = 0;
    } else {
        m->unhooked = block;
        request_stop(m, STOP_TO_STEP, block->start, 0);
    }
}

static inline void follow_calls(Machine *m, const Block *block) {
    const Block *from = m->block;
    uint32_t sp = m->engine.cpu->r[SP];
    bool jumped = m->jumped;
    if (jumped && from->calls) calltree_call(m->tree, &m->totals, block, from->start + from->size, sp);
    else if ((jumped && from->indirect) || block->function != m->tree->function)
        calltree_jump(m->tree, &m->totals, block, jumped && from->indirect, sp);
}

static uint64_t earliest(uint64_t a, uint64_t b) { return a < b ? a : b; }

/* Everything that happens once on arrival at a block, however often Unicorn restarts it. */
static void arrive(Machine *m, const Block *block) {
    uint32_t pc = block->start;
    bool was_profiling = m->tree;
    if ((pc & ~RETURN_TO_PROCESS_STACK) == EXCEPTION_RETURN && m->systick.in_handler) {
        request_stop(m, STOP_TO_RESUME_THREAD, pc, 0);
        return;
    }
    if (block->notable) window_visit(m, pc);
    if (pc >= HOST_RETURN) {
        request_stop(m, STOP_RETURNED, current_pc(m), pc);
        return;
    }
    if (!was_profiling) m->jumped = false;
    if (m->tree) follow_calls(m, block);
    if (block->idles) {
        request_stop(m, STOP_IDLE, pc, 0);
        return;
    }
    m->totals.random_words += pc == m->prng;
    if (m->totals.cycles > m->limit_at) request_stop(m, STOP_CYCLE_LIMIT, pc, 0);
    if (m->totals.cycles >= m->loop.due) loop_check(m, pc);
}

/* The handler is a child of whatever it interrupts. */
static void arrive_in_handler(Machine *m, const Block *block) {
    if (m->tree) calltree_call(m->tree, &m->totals, block, EXCEPTION_RETURN, m->engine.cpu->r[SP]);
    if (block->idles) request_stop(m, STOP_IDLE, block->start, 0);
}

/* False if the block must not run yet. */
static bool attend(Machine *m, const Block *block) {
    Arrival arrival = m->arrival;
    m->arrival = ARRIVAL_NEW;
    if (m->stop.reason) {
        unicorn.emu_stop(m->engine.uc);
        return false;
    }
    if (arrival == ARRIVAL_NEW) arrive(m, block);
    if (arrival == ARRIVAL_IN_HANDLER) arrive_in_handler(m, block);
    systick_update(m);
    if (!m->engine.cpu->it_state && interrupt_may_start(m)) request_stop(m, STOP_TO_INTERRUPT, block->start, 0);
    if (m->all_hooked && m->predicts) request_stop(m, STOP_TO_UNHOOK, block->start, 0);
    if (m->stop.reason) return false;
    m->attention_at = earliest(earliest(m->limit_at, m->loop.due), systick_due(m));
    return true;
}

static Block *first_visit(Machine *m, uint32_t pc, uint32_t size) {
    if (!m->engine.cpu->thumb) {
        request_stop(m, STOP_ARM_STATE, current_pc(m), pc);
        return NULL;
    }
    Block *block = block_create(m, pc, size);
    if (!block) request_stop(m, STOP_WILD_JUMP, current_pc(m), pc);
    return block;
}

static inline bool is_block(Machine *m, const Block *block, uint32_t pc, uint32_t size) {
    return block->start == pc && block->size == size && block->mode == m->engine.cpu->mode &&
           (LIKELY(!block->code) || !memcmp(block->code, mb_memory(m, pc, size), size));
}

void on_block(uc_engine *uc, uint64_t address, uint32_t size, void *machine) {
    Machine *m = machine;
    uint32_t pc = address;
    (void)uc;
    settle_last_block(m, pc);

    Block *block = m->blocks[bucket_of(pc)];
    while (block && UNLIKELY(!is_block(m, block, pc, size))) block = block->next;
    if (UNLIKELY(!block) && !(block = first_visit(m, pc, size))) return;

    if (UNLIKELY(block->notable || m->totals.cycles >= m->attention_at)) {
        if (!attend(m, block)) return;
    } else if (m->tree) {
        follow_calls(m, block);
    }
    if (UNLIKELY(!run_predicted(m, block))) run_stepped(m, block);
}
