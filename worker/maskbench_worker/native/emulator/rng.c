/* The RNG's registers. They are plain memory to Unicorn, filled in just before they are read,
 * because a call-back for each poll would cost more than the rest of the emulation. */
#include "machine.h"

/* Two polls this close together are one wait. Further apart, the code did other work meanwhile. */
enum { MAX_POLL_INSTRUCTIONS = 32 };

void rng_read_status(Machine *m, uint64_t now, uint64_t instructions) {
    bool ready = rng_ready(m, now);
    if (m->unready_at != NEVER && instructions - m->unready_instructions <= MAX_POLL_INSTRUCTIONS)
        m->totals.rng_wait_cycles += now - m->unready_at;
    m->unready_at = ready ? NEVER : now;
    m->unready_instructions = instructions;
    m->outside_changes += !ready && rng_enabled(m);
    /* The firmware clears a latched error by writing zero over it. */
    m->rng_latched_errors &= m->rng_registers[1];
    m->rng_registers[1] = ready | m->rng_errors | m->rng_latched_errors;
}

/* Read too early, DR gives zero. */
void rng_read_data(Machine *m, uint64_t now) {
    bool ready = rng_ready(m, now);
    m->rng_registers[2] = ready ? trng_take(&m->trng, now) : 0;
    m->totals.random_words += ready;
    m->early_rng_reads += !ready;
    m->outside_changes += rng_enabled(m);
}

/* A loop that only polls, and has just come round, will go on doing the same until a word is ready. */
static void skip_polls(Machine *m, Block *block, Path *path) {
    uint64_t now = m->totals.cycles + path->status_at, round = path->cycles + path->taken_extra;
    if (now >= m->trng.ready_at || m->trng.ready_at + round >= m->attention_at || !rng_enabled(m)) return;
    uint64_t rounds = (m->trng.ready_at - now + round - 1) / round;
    path->runs += rounds;
    path->taken_runs += rounds;
    m->totals.cycles += rounds * round;
    m->totals.instructions += rounds * block->count;
    m->unready_instructions += rounds * block->count;
}

bool rng_serve_path(Machine *m, Block *block, Path *path) {
    if (UNLIKELY(rng_is_guarded(m))) return false;
    if (path->polls && m->block == block && m->unready_at != NEVER &&
        m->totals.instructions + path->status_index - m->unready_instructions == block->count) {
        skip_polls(m, block, path);
    }

    uint64_t start = m->totals.cycles;
    if (path->data_at != NO_READ && !rng_ready(m, start + path->data_at)) return false;
    if (path->data_at < path->status_at) rng_read_data(m, start + path->data_at);
    if (path->status_at != NO_READ) {
        rng_read_status(m, start + path->status_at, m->totals.instructions + path->status_index);
        if (path->data_at != NO_READ && path->data_at >= path->status_at) rng_read_data(m, start + path->data_at);
    }
    return true;
}
