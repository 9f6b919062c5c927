/* Opens a chip, and drives Unicorn through the stops that the core handles itself. */
#include "machine.h"

#include <stdlib.h>

/* QEMU's numbers for exceptions. */
enum { EXCEPTION_SVC = 2, EXCEPTION_BKPT = 7 };
static const uint32_t NO_FUNCTION = 1;

static void on_exception(uc_engine *uc, uint32_t number, void *machine) {
    Machine *m = machine;
    (void)uc;
    if (m->stop.reason) {
        unicorn.emu_stop(m->engine.uc);
        return;
    }
    StopReason reason = number == EXCEPTION_BKPT  ? STOP_BREAKPOINT
                        : number == EXCEPTION_SVC ? STOP_SUPERVISOR_CALL
                                                  : STOP_ENGINE;
    request_stop(m, reason, current_pc(m), 0);
    m->stop.detail = number;
}

const char *mb_load_engine(const char *library) { return engine_load(library); }

const char *mb_open(Machine **machine, const BankConfig *banks, uint32_t count, uint32_t peripheral_wait,
                    Peripheral peripheral) {
    Machine *m = *machine = allocate(1, sizeof *m);
    m->peripheral = peripheral;
    m->prng = NO_FUNCTION;
    m->unready_at = NEVER;
    m->predicts = true;
    const char *problem = engine_open(&m->engine);
    if (problem) return problem;
    uc_hook hook;
    uc_err error = memory_open(m, banks, count, peripheral_wait);
    if (!error) error = unicorn.hook_add(m->engine.uc, &hook, UC_HOOK_BLOCK, on_block, m, 1ull, 0ull);
    if (!error) error = unicorn.hook_add(m->engine.uc, &hook, UC_HOOK_INTR, on_exception, m, 1ull, 0ull);
    return error ? unicorn.strerror(error) : NULL;
}

void mb_close(Machine *m) {
    if (m->engine.uc) unicorn.close(m->engine.uc);
    for (unsigned bucket = 0; bucket < BUCKETS; bucket++) {
        for (Block *block = m->blocks[bucket], *next; block; block = next) {
            next = block->next;
            block_free(block);
        }
    }
    memory_close(m);
    free(m->tree);
    free(m->finished_tree);
    free(m->costs);
    free(m->stacks);
    free(m->function_bounds);
    free(m->loop.ram);
    free(m);
}

uint32_t *mb_core_registers(Machine *m) { return m->engine.cpu->r; }
uint32_t *mb_fpu_registers(Machine *m) { return m->engine.s; }
uint64_t mb_cycles(Machine *m) { return m->totals.cycles; }
bool mb_ran_from_ram(Machine *m) { return m->runs_from_ram; }
uint64_t mb_early_rng_reads(Machine *m) { return m->early_rng_reads; }
bool mb_has_measured(Machine *m) { return m->window.state == WINDOW_CLOSED; }
uint64_t mb_stepped_instructions(Machine *m) { return m->stepped; }
void mb_set_stack_limit(Machine *m, uint32_t limit) { m->stack_limit = limit; }
void mb_set_prng(Machine *m, uint32_t address) {
    m->prng = address;
    block_renote(m, address);
}

/* What the flash caches hold depends on all that ran before, so wait states rule out prediction. */
void mb_set_plain(Machine *m, bool plain) {
    m->plain = plain;
    m->predicts = !plain && !m->flash.config.wait_states;
}

void mb_set_flash(Machine *m, const FlashConfig *config) {
    m->flash.config = *config;
    flash_empty(&m->flash);
    mb_set_plain(m, m->plain);
    m->attention_at = 0;
}

void mb_set_trng(Machine *m, const TrngConfig *config) {
    m->trng.config = *config;
    trng_reset(&m->trng, m->trng.state);
}

/* WFI, WFE and YIELD end Unicorn's run. Returns where to go on. */
static uint32_t pass_hint(Machine *m, const Insn *hint) {
    uint64_t wake_at = systick_due(m);
    if (hint->op == OP_WFI) {
        if (wake_at == NEVER) request_stop(m, STOP_SLEEP, hint->address, 0);
        else if (wake_at > m->totals.cycles) charge_last_instruction(m, wake_at - m->totals.cycles);
    }
    return (hint->address + hint->size) | 1;
}

/* Unicorn stopped by itself. */
static uint32_t explain(Machine *m, uc_err error) {
    uint32_t pc = m->engine.cpu->r[PC];
    const Region *region = region_at(m, pc);
    const Insn *last = m->block ? &m->block->insns[m->block->count - 1] : NULL;
    if (!region || !region->executable) {
        request_stop(m, STOP_WILD_JUMP, current_pc(m), pc);
    } else if (last && is_hint(last) && pc == last->address + last->size) {
        leave_block(m, pc);
        return pass_hint(m, last);
    } else {
        request_stop(m, error == UC_ERR_INSN_INVALID ? STOP_UNDEFINED : STOP_ENGINE, pc, 0);
        m->stop.detail = error;
    }
    return pc;
}

/* Deals with a stop that is the core's own business. Returns where to go on, unless a stop remains. */
static uint32_t resume_address(Machine *m) {
    StopReason reason = m->stop.reason;
    uint32_t pc = m->stop.pc;
    if (reason < STOP_TO_STEP) return 0;
    m->stop.reason = STOP_NONE;
    m->arrival = ARRIVAL_REPEATED;
    if (reason == STOP_TO_STEP) {
        stepper_hook_block(m, m->unhooked);
        return pc | 1;
    }
    if (reason == STOP_TO_UNHOOK) {
        stepper_unhook_all(m);
        return pc | 1;
    }
    if (reason == STOP_TO_INTERRUPT) {
        m->arrival = ARRIVAL_IN_HANDLER;
        m->systick.pending = false;
        return interrupt_enter(m, pc, TICK_VECTOR);
    }
    if (reason == STOP_TO_GUARD_FAULT) return guard_fault_enter(m, pc, m->stop.address);
    pc = interrupt_leave(m, pc);
    if (m->tree) calltree_leave_handler(m->tree, &m->totals);
    return pc;
}

const Stop *mb_run(Machine *m, uint32_t pc, uint64_t budget) {
    m->budget = budget;
    m->stop.reason = STOP_NONE;
    m->arrival = ARRIVAL_NEW;
    m->jumped = false;
    if (m->window.state != WINDOW_OPEN) m->limit_at = m->totals.cycles + budget;
    loop_check_restart(m);
    while (!m->stop.reason) {
        m->attention_at = 0;
        uc_err error = unicorn.emu_start(m->engine.uc, pc, 0, 0, 0);
        pc = m->stop.reason ? resume_address(m) : explain(m, error);
    }
    if (m->stop.reason == STOP_BREAKPOINT) leave_block(m, m->stop.pc + 2);
    m->stepping = false;
    m->path = NULL;
    return &m->stop;
}
