/* Proves that a loop will never end: it has no way out, or the chip comes back to a state that it
 * has been in. */
#include <string.h>

#include "machine.h"

enum { FIRST_CHECK_CYCLES = 1 << 17, PATIENCE_CYCLES = 1 << 22 };
enum { BLOCKS_PER_CHECK = 1024, MAX_IDLE_INSTRUCTIONS = 8 };

static bool moves_to_itself(const Insn *i) {
    bool moves = (i->op == OP_ORR || i->op == OP_VMOV) && i->n == NONE && !i->shift;
    return moves && i->m == i->d && i->flags == KEEPS_FLAGS && !i->jumps;
}

/* `while (1);`, with or without a WFI or a NOP in it. */
bool is_idle_loop(const Machine *m, uint32_t start) {
    uint32_t address = start;
    Insn insn;
    for (unsigned k = 0; k < MAX_IDLE_INSTRUCTIONS && fetch_insn(m, address, 0, &insn); k++) {
        if (insn.op == OP_BRANCH && !is_conditional(&insn) && !insn.indirect) address = insn.imm;
        else if (is_hint(&insn) || moves_to_itself(&insn)) address += insn.size;
        else return false;
        if (address == start) return !m->engine.cpu->it_state;
    }
    return false;
}

void loop_check_restart(Machine *m) {
    m->loop.interval = FIRST_CHECK_CYCLES;
    m->loop.blocks_left = 0;
    m->loop.due = m->totals.cycles + FIRST_CHECK_CYCLES;
    m->attention_at = 0;
}

static void copy_registers(const Machine *m, uint32_t *copy) {
    memcpy(copy, m->engine.cpu->r, 16 * sizeof *copy);
    memcpy(copy + 16, m->engine.s, 32 * sizeof *copy);
    memcpy(copy + 48, &m->engine.cpu->c, 4 * sizeof *copy);
}

/* Whether RAM is as it was at the last call. */
static bool ram_repeats(Machine *m) {
    bool same = m->loop.ram_saved;
    size_t size = 0;
    for (const Region *r = m->regions; r->kind <= REGION_FLASH; r++) size += r->kind == REGION_RAM ? r->size : 0;
    if (!m->loop.ram) m->loop.ram = allocate(size, 1);
    uint8_t *copy = m->loop.ram;
    for (const Region *r = m->regions; r->kind <= REGION_FLASH; r++) {
        if (r->kind != REGION_RAM) continue;
        if (m->loop.ram_saved) same = same && !memcmp(copy, r->host, r->size);
        else memcpy(copy, r->host, r->size);
        copy += r->size;
    }
    m->loop.ram_saved = true;
    return same;
}

/* Checks come at doubling intervals and last a bounded number of blocks, so they cost nothing. */
void loop_check(Machine *m, uint32_t pc) {
    LoopCheck *loop = &m->loop;
    if (!loop->blocks_left) {
        loop->blocks_left = BLOCKS_PER_CHECK;
        loop->pc = pc;
        loop->ram_saved = loop->may_leave = loop->diverged = false;
        loop->changes = m->outside_changes;
        copy_registers(m, loop->registers);
        return;
    }
    /* A loop without a way out may yet fault, so it gets time to. */
    const Insn *last = &m->block->insns[m->block->count - 1];
    loop->may_leave |= last->jumps && (last->indirect || is_conditional(last));
    if (pc == loop->pc && !loop->may_leave && loop->interval >= PATIENCE_CYCLES && systick_due(m) == NEVER) {
        request_stop(m, STOP_ENDLESS, pc, 0);
        return;
    }

    loop->diverged |= loop->changes != m->outside_changes || systick_due(m) != NEVER;
    if (!loop->diverged && pc == loop->pc) {
        uint32_t now[sizeof loop->registers / sizeof(uint32_t)];
        copy_registers(m, now);
        if (!memcmp(now, loop->registers, sizeof now)) {
            loop->diverged = loop->ram_saved;
            if (ram_repeats(m)) {
                request_stop(m, STOP_ENDLESS, pc, 0);
                return;
            }
        }
    }
    if ((loop->diverged && loop->may_leave) || !--loop->blocks_left) {
        loop->blocks_left = 0;
        loop->due = m->totals.cycles + (loop->interval *= 2);
    }
}
