/* The plain model: one instruction at a time, from the real registers. It takes every block that
 * cannot be predicted, so each fault is found here, at its own instruction. */
#include "machine.h"

static uint32_t operand(const Machine *m, const Insn *insn, unsigned r) {
    return r == NONE ? 0 : r == PC ? insn->address + 4 : m->engine.cpu->r[r];
}

static void charge(Machine *m, const Insn *insn, const Facts *facts, const Region *accessed) {
    uint64_t start = m->totals.cycles, now = start;
    bool waits = m->flash.config.wait_states;
    if (waits && !m->block->in_ram) now += flash_fetch(&m->flash, insn->address, insn->size, now);
    if (waits && accessed && accessed->kind == REGION_FLASH)
        now += flash_load(&m->flash, facts->address, insn->bytes, now);
    m->totals.cycles = now + pipeline_step(&m->pipeline, insn, facts);
    m->totals.instructions++;
    m->stepped++;

    InstructionCost *cost = &m->block->costs[m->next_step++];
    cost->cycles += m->totals.cycles - start;
    cost->executions++;
    m->jumped = facts->executed && insn->jumps;
    m->last_pc = insn->address;
}

/* Unicorn does not report an instruction of an IT block whose condition fails. */
static void skip_to(Machine *m, uint64_t address) {
    const Block *block = m->block;
    while (m->next_step < block->count && block->insns[m->next_step].address < address)
        charge(m, &block->insns[m->next_step], &(Facts){.executed = false}, NULL);
}

static void serve_rng(Machine *m, const Insn *insn, uint32_t address) {
    uint64_t now = m->totals.cycles;
    if (address < RNG_DR && address + insn->bytes > RNG_SR) rng_read_status(m, now, m->totals.instructions - 1);
    if (address < RNG_DR + 4 && address + insn->bytes > RNG_DR) {
        if (m->trng.config.strict && !rng_ready(m, now)) request_stop(m, STOP_RNG_NOT_READY, insn->address, address);
        rng_read_data(m, now);
    }
}

static bool executes(const Machine *m, const Insn *insn) {
    if (insn->condition >= IF_ZERO) return (operand(m, insn, insn->n) == 0) == (insn->condition == IF_ZERO);
    return !is_conditional(insn) || condition_holds(m->engine.cpu, insn->condition);
}

static void step(Machine *m, const Insn *insn) {
    Facts facts = {.executed = executes(m, insn)};
    const Region *region = NULL;
    StopReason fault = STOP_NONE;

    if (insn->op == OP_UNDEFINED) {
        fault = STOP_UNDEFINED;
    } else if (insn->uses_fpu && !m->fpu_enabled) {
        fault = STOP_FPU_DISABLED;
    } else if (insn->op == OP_DIVIDE) {
        facts.divide_cycles = divide_cycles(operand(m, insn, insn->n), operand(m, insn, insn->m), insn->is_signed);
    } else if (accesses_memory(insn)) {
        facts.address = operand(m, insn, insn->n) + (operand(m, insn, insn->m) << insn->shift) + insn->imm;
        fault = memory_check(m, insn, facts.address, &region);
        bool pushes = insn->n == SP && insn->writeback < 0;
        if (pushes && (facts.address < m->stack_limit || fault == STOP_WILD_STORE)) fault = STOP_STACK_OVERFLOW;
        if (fault == STOP_FLASH_STORE && m->flash_is_programmable)
            fault = m->peripheral(facts.address, insn->bytes, true, &(uint32_t){0}) ? STOP_NONE : fault;
        if (!fault && region->kind == REGION_RNG && rng_is_guarded(m)) fault = STOP_TO_GUARD_FAULT;
        if (!fault) {
            facts.bank = region->bank;
            facts.wait = region->wait;
        }
    }
    if (fault) {
        request_stop(m, fault, insn->address, facts.address);
        return;
    }
    charge(m, insn, &facts, region);
    if (region && is_load(insn) && region->kind == REGION_RNG) serve_rng(m, insn, facts.address);
}

static void on_instruction(uc_engine *uc, uint64_t address, uint32_t size, void *machine) {
    Machine *m = machine;
    (void)size;
    if (!m->stepping) return;
    if (m->stop.reason) {
        unicorn.emu_stop(uc); /* a stop inside an IT block was dropped */
        return;
    }
    stacks_check_step(m);
    skip_to(m, address);
    /* Where hooks overlap, an instruction is reported twice. */
    if (!m->stop.reason && m->next_step < m->block->count && m->block->insns[m->next_step].address == address)
        step(m, &m->block->insns[m->next_step]);
}

void stepper_finish(Machine *m) {
    stacks_check_step(m);
    skip_to(m, NEVER);
    m->stepping = false;
}

void stepper_unhook_all(Machine *m) {
    if (!m->step_hook_count) return;
    while (m->step_hook_count) unicorn.hook_del(m->engine.uc, m->step_hooks[--m->step_hook_count]);
    EACH_BLOCK (m, block) {
        if (block->hooked || m->all_hooked)
            engine_forget_code(&m->engine, block->start, (uint64_t)block->start + block->size);
        block->hooked = false;
    }
    m->all_hooked = false;
}

/* Unicorn searches all hooks on each report, so those that start-up code needed are dropped from
 * time to time. A block that still needs its hook asks again. */
void stepper_hook_block(Machine *m, Block *block) {
    bool everything = !m->predicts;
    if (everything || m->step_hook_count >= m->step_hook_limit) stepper_unhook_all(m);
    if (!m->step_hook_count && m->step_hook_limit < MAX_STEP_HOOKS) m->step_hook_limit += 8;

    uint64_t first = everything ? 1 : block->start, last = everything ? 0 : first + block->size - 1;
    unicorn.hook_add(m->engine.uc, &m->step_hooks[m->step_hook_count++], UC_HOOK_CODE, on_instruction, m, first, last);
    if (everything) {
        EACH_BLOCK (m, known) {
            engine_forget_code(&m->engine, known->start, (uint64_t)known->start + known->size);
        }
        m->all_hooked = true;
    } else {
        engine_forget_code(&m->engine, first, last + 1);
        block->hooked = true;
    }
}
