/* The core's own peripherals whose values depend on time: DWT's cycle counter, and SysTick with
 * its interrupt. Also the fault registers, and the way into and out of a handler. */
#include <string.h>

#include "machine.h"

#define DWT_CTRL 0xE0001000u
#define DWT_CYCCNT 0xE0001004u
#define SYST_CSR 0xE000E010u
#define SYST_RVR 0xE000E014u
#define SYST_CVR 0xE000E018u
#define SCB_VTOR 0xE000ED08u
#define SCB_CFSR 0xE000ED28u
#define SCB_HFSR 0xE000ED2Cu
#define SCB_MMFAR 0xE000ED34u
#define SCB_BFAR 0xE000ED38u
#define SCB_CPACR 0xE000ED88u
#define DEMCR 0xE000EDFCu

enum { TRCENA = 1 << 24, CYCCNTENA = 1, DWT_FOUR_COMPARATORS = 4 << 28, CP10_ACCESS = 3 << 20 };
enum { TICK_ENABLE = 1, TICK_INTERRUPT = 2, TICK_CORE_CLOCK = 4, TICK_COUNTED = 1 << 16 };
enum { CONTROL_UNPRIVILEGED = 1, CONTROL_PROCESS_STACK = 2, CONTROL_USED_FPU = 4 };
enum { ENTRY_CYCLES = 12, RETURN_CYCLES = 10, FRAME_BYTES = 32, FPU_FRAME_BYTES = 72, XPSR_REALIGNED = 1 << 9 };

static bool counter_runs(const CycleCounter *c) { return c->demcr & TRCENA && c->control & CYCCNTENA && !c->is_broken; }

static void counter_access(Machine *m, uint32_t address, bool writes, uint32_t *value) {
    CycleCounter *c = &m->counter;
    if (counter_runs(c)) {
        c->frozen_value = m->totals.cycles - c->zero_at;
        m->outside_changes++;
    }
    uint32_t *cell = address == DWT_CYCCNT ? &c->frozen_value : address == DWT_CTRL ? &c->control : &c->demcr;
    if (writes) *cell = *value;
    else *value = *cell | (address == DWT_CTRL ? DWT_FOUR_COMPARATORS : 0);
    c->zero_at = m->totals.cycles - c->frozen_value;
}

/* ST clocks SysTick from the core, or from an eighth of it. */
static uint64_t tick_cycles(const SysTick *t) { return t->control & TICK_CORE_CLOCK ? 1 : 8; }
static bool ticks(const SysTick *t) { return t->control & TICK_ENABLE && t->zero_at != NEVER; }

static void load_systick(Machine *m, uint32_t count) {
    SysTick *t = &m->systick;
    t->frozen_value = count;
    t->zero_at = count || t->reload ? m->totals.cycles + (count ? count : t->reload + 1ull) * tick_cycles(t) : NEVER;
}

void systick_update(Machine *m) {
    SysTick *t = &m->systick;
    if (!ticks(t) || m->totals.cycles < t->zero_at) return;
    uint64_t period = (t->reload + 1ull) * tick_cycles(t);
    t->counted = true;
    t->pending |= (t->control & TICK_INTERRUPT) != 0;
    t->frozen_value = 0;
    t->zero_at = t->reload ? t->zero_at + ((m->totals.cycles - t->zero_at) / period + 1) * period : NEVER;
}

uint64_t systick_due(const Machine *m) {
    const SysTick *t = &m->systick;
    return t->pending ? 0 : ticks(t) && t->control & TICK_INTERRUPT ? t->zero_at : NEVER;
}

bool interrupt_may_start(const Machine *m) {
    return m->systick.pending && !m->systick.in_handler && !engine_read(&m->engine, UC_ARM_REG_PRIMASK) &&
           !engine_read(&m->engine, UC_ARM_REG_FAULTMASK);
}

static uint32_t systick_count(const Machine *m) {
    const SysTick *t = &m->systick;
    if (!ticks(t)) return t->frozen_value;
    uint64_t left = (t->zero_at - m->totals.cycles + tick_cycles(t) - 1) / tick_cycles(t);
    return left == t->reload + 1ull ? 0 : left;
}

static void systick_access(Machine *m, uint32_t address, bool writes, uint32_t *value) {
    SysTick *t = &m->systick;
    systick_update(m);
    uint32_t count = systick_count(m);
    m->outside_changes += ticks(t);
    m->attention_at = 0;
    if (writes) {
        if (address == SYST_CSR) {
            t->control = *value & 7;
        } else if (address == SYST_RVR) {
            t->reload = *value & 0xFFFFFF;
        } else {
            count = 0;
            t->counted = false;
        }
        load_systick(m, count);
    } else if (address == SYST_CSR) {
        *value = t->control | (t->counted ? TICK_COUNTED : 0);
        t->counted = false;
    } else if (address == SYST_RVR) {
        *value = t->reload;
    } else {
        /* The interrupt waits for the end of the block. Until then the count must not be seen to
         * wrap, or firmware that counts wraps would be out by a whole period. */
        *value = interrupt_may_start(m) ? 0 : count;
    }
}

static void set_cpacr(Machine *m, uint32_t value) {
    m->cpacr = value;
    m->fpu_enabled = value & CP10_ACCESS;
}

bool system_access(Machine *m, uint32_t address, bool writes, uint32_t *value) {
    switch (address) {
    case DWT_CTRL:
    case DWT_CYCCNT:
    case DEMCR: counter_access(m, address, writes, value); return true;
    case SYST_CSR:
    case SYST_RVR:
    case SYST_CVR: systick_access(m, address, writes, value); return true;
    case SCB_VTOR:
        if (writes) m->vector_table = *value & ~0x7Fu;
        *value = m->vector_table;
        return true;
    case SCB_CFSR:
    case SCB_HFSR: {
        uint32_t *status = address == SCB_CFSR ? &m->fault.cfsr : &m->fault.hfsr;
        if (writes) *status &= ~*value;
        *value = *status;
        return true;
    }
    case SCB_MMFAR:
    case SCB_BFAR: *value = m->fault.address; return true;
    case SCB_CPACR:
        if (writes) set_cpacr(m, *value);
        *value = m->cpacr;
        return true;
    default: return false;
    }
}

void mb_enable_all(Machine *m) {
    set_cpacr(m, 0xF << 20);
    m->rng_registers[0] = RNG_CR_RNGEN;
    m->counter = (CycleCounter){.demcr = TRCENA, .control = CYCCNTENA, .zero_at = m->totals.cycles};
}

void mb_set_vector_table(Machine *m, uint32_t address) { m->vector_table = address; }

/* Unicorn never leaves thread mode, so CONTROL gives a handler its privilege and the main stack.
 * Unprivileged, CONTROL can be written only while IPSR names an exception. */
static void set_control(Machine *m, uint32_t control) {
    const Engine *engine = &m->engine;
    uint32_t before = engine_read(engine, UC_ARM_REG_CONTROL);
    if (before == control) return;
    engine_write(engine, UC_ARM_REG_IPSR, TICK_VECTOR);
    engine_write(engine, UC_ARM_REG_CONTROL, before & ~CONTROL_UNPRIVILEGED);
    engine_write(engine, UC_ARM_REG_IPSR, 0);
    engine_write(engine, UC_ARM_REG_CONTROL, control);
    if ((before ^ control) & CONTROL_PROCESS_STACK) stacks_switch(m);
}

/* Returns the handler. The FPU's registers get room on the stack but are kept here, as if stacked lazily. */
uint32_t interrupt_enter(Machine *m, uint32_t pc, uint32_t number) {
    SysTick *t = &m->systick;
    uint32_t *r = m->engine.cpu->r, handler;
    uint32_t xpsr = engine_read(&m->engine, UC_ARM_REG_XPSR) | (r[SP] & 4 ? XPSR_REALIGNED : 0);
    const uint32_t frame[] = {r[0], r[1], r[2], r[3], r[12], r[LR], pc, xpsr};
    t->saved_control = engine_read(&m->engine, UC_ARM_REG_CONTROL);
    t->saves_fpu = t->saved_control & CONTROL_USED_FPU;
    uint32_t sp = (r[SP] & ~4u) - FRAME_BYTES - (t->saves_fpu ? FPU_FRAME_BYTES : 0);
    uint8_t *stack = mb_memory(m, sp, sizeof frame), *vector = mb_memory(m, m->vector_table + 4 * number, 4);
    if (!stack || sp < m->stack_limit) {
        request_stop(m, STOP_STACK_OVERFLOW, pc, sp);
        return pc;
    }
    if (!vector) {
        request_stop(m, STOP_WILD_LOAD, pc, m->vector_table + 4 * number);
        return pc;
    }

    memcpy(stack, frame, sizeof frame);
    memcpy(&handler, vector, sizeof handler);
    memcpy(t->saved_fpu, m->engine.s, sizeof t->saved_fpu);
    t->saved_fpscr = engine_read(&m->engine, UC_ARM_REG_FPSCR);
    r[SP] = sp;
    r[LR] = EXCEPTION_RETURN | (t->saved_control & CONTROL_PROCESS_STACK ? RETURN_TO_PROCESS_STACK : 0) | 1;
    if (sp < m->lowest_sp) m->lowest_sp = sp;
    set_control(m, t->saved_control & CONTROL_USED_FPU);
    t->in_handler = true;
    charge_last_instruction(m, ENTRY_CYCLES);
    m->outside_changes++;
    return handler;
}

/* Returns where the thread goes on. */
uint32_t interrupt_leave(Machine *m, uint32_t exception_return) {
    SysTick *t = &m->systick;
    uint32_t stack_choice = exception_return & RETURN_TO_PROCESS_STACK ? CONTROL_PROCESS_STACK : 0;
    set_control(m, (t->saved_control & ~CONTROL_PROCESS_STACK) | stack_choice);
    uint32_t *r = m->engine.cpu->r, frame[8];
    const uint8_t *stack = mb_memory(m, r[SP], sizeof frame);
    if (!stack) {
        request_stop(m, STOP_WILD_LOAD, current_pc(m), r[SP]);
        return 0;
    }
    memcpy(frame, stack, sizeof frame);
    memcpy(r, frame, 4 * sizeof *r);
    r[12] = frame[4];
    r[LR] = frame[5];
    r[SP] += FRAME_BYTES + (t->saves_fpu ? FPU_FRAME_BYTES : 0) + (frame[7] & XPSR_REALIGNED ? 4 : 0);
    engine_write(&m->engine, UC_ARM_REG_XPSR_NZCVQG, frame[7]);
    memcpy(m->engine.s, t->saved_fpu, sizeof t->saved_fpu);
    engine_write(&m->engine, UC_ARM_REG_FPSCR, t->saved_fpscr);
    t->in_handler = false;
    charge_last_instruction(m, RETURN_CYCLES);
    return frame[6] | 1;
}
