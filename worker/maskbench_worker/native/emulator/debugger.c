/* What only a chip behind a debug port needs: programmable flash, faults that reach the firmware's
 * handler, and an RNG that depends on its clocks. */
#include "machine.h"

enum { RNG_SR_CLOCK_ERROR = 0x22, RNG_SR_SEED_ERROR = 0x44, RNG_SR_SEIS = 0x40 };
enum { CFSR_DACCVIOL_AT_MMFAR = 0x82, HFSR_FORCED = 1 << 30 };

void mb_make_flash_programmable(Machine *m) { m->flash_is_programmable = true; }

void mb_break_counter(Machine *m) { m->counter.is_broken = true; }

/* Others may point at a block, so it stays, with a size that never matches again. */
void mb_forget_code(Machine *m, uint32_t address, uint32_t bytes) {
    EACH_BLOCK (m, block) {
        if (block->size && block->start < address + bytes && block->start + block->size > address) {
            engine_forget_code(&m->engine, block->start, (uint64_t)block->start + block->size);
            block->size = 0;
        }
    }
}

bool mb_access(Machine *m, uint32_t address, bool writes, uint32_t *value) {
    if (address - RNG_BASE > RNG_DR - RNG_BASE) return system_access(m, address, writes, value);
    uint32_t *cell = &m->rng_registers[(address - RNG_BASE) / 4];
    if (writes) *cell = *value;
    else if (address == RNG_SR) rng_read_status(m, m->totals.cycles, m->totals.instructions);
    else if (address == RNG_DR) rng_read_data(m, m->totals.cycles);
    *value = *cell;
    return true;
}

void mb_access_register(Machine *m, int number, bool writes, uint32_t *value) {
    if (writes) engine_write(&m->engine, number, *value);
    *value = engine_read(&m->engine, number);
}

void mb_set_rng_conditions(Machine *m, const RngConditions *now) {
    /* Without its bus clock, what was written to it never arrived. */
    if (!m->rng_conditions.has_bus_clock) m->rng_registers[0] = 0;
    if (now->had_seed_error && !m->rng_conditions.had_seed_error)
        m->rng_registers[1] = m->rng_latched_errors = RNG_SR_SEIS;
    m->rng_conditions = *now;
    m->rng_errors = !now->has_bus_clock   ? 0
                    : !now->has_own_clock ? RNG_SR_CLOCK_ERROR
                    : now->has_seed_error ? RNG_SR_SEED_ERROR
                                          : 0;
    m->rng_is_stalled = !now->has_bus_clock || m->rng_errors;
}

void mb_rest_rng(Machine *m, const uint64_t *seed) {
    if (seed) trng_reset(&m->trng, *seed);
    else trng_fill(&m->trng);
}

void mb_pass_time(Machine *m, uint64_t cycles) { m->totals.cycles += cycles; }

static uint32_t fault_enter(Machine *m, uint32_t pc, uint32_t status, uint32_t address) {
    m->fault = (FaultStatus){m->fault.cfsr | status, HFSR_FORCED, address};
    m->stepping = false;
    uint32_t handler = interrupt_enter(m, pc, HARD_FAULT_VECTOR);
    m->engine.cpu->it_state = 0;
    return handler;
}

uint32_t guard_fault_enter(Machine *m, uint32_t pc, uint32_t address) {
    return fault_enter(m, pc, CFSR_DACCVIOL_AT_MMFAR, address);
}

uint32_t mb_enter_fault(Machine *m, uint32_t pc, uint32_t status, uint32_t address) {
    if (m->systick.in_handler || !m->block) return 0;
    m->stop.reason = STOP_NONE;
    uint32_t handler = fault_enter(m, pc, status, address);
    return m->stop.reason ? 0 : handler;
}
