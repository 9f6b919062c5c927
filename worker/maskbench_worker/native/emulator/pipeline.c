#include "pipeline.h"

enum { FETCH_QUEUE_WORDS = 3, REFILL_CYCLES = 2 };

static unsigned bit_length(uint32_t value) { return value ? 32 - __builtin_clz(value) : 0; }

static uint32_t magnitude(uint32_t value, bool is_signed) { return is_signed && (int32_t)value < 0 ? -value : value; }

/* The divider finds four quotient bits a cycle, and skips the leading zeros. */
unsigned divide_cycles(uint32_t dividend, uint32_t divisor, bool is_signed) {
    unsigned above = bit_length(magnitude(dividend, is_signed)), below = bit_length(magnitude(divisor, is_signed));
    if (!above || !below) return 2;
    return above < below ? 3 : 5 + (above - below) / 4;
}

/* The bus splits a misaligned access into two or three. */
static unsigned split_cycles(const Insn *insn, uint32_t address) {
    if (insn->bytes == 2) return address & 1;
    if (insn->bytes == 4) return address & 1 ? 2 : address >> 1 & 1;
    return 0;
}

static bool is_buffered(const Insn *insn) { return insn->op == OP_STORE && insn->m == NONE; }

static bool continues_run(const Pipeline *before, const Facts *facts) {
    return before->after >= AFTER_LOAD && before->bank == facts->bank;
}

static unsigned bank_wait(const Pipeline *before, const Facts *facts) {
    return continues_run(before, facts) ? 0 : facts->wait;
}

static unsigned access_cycles(const Pipeline *before, const Insn *insn, const Facts *facts) {
    bool address_is_late = before->written & (register_bit(insn->n) | register_bit(insn->m));
    bool after_alu = before->after == AFTER_ALU || before->after == AFTER_NARROW_ALU;
    bool overlaps = before->after == AFTER_LOAD && continues_run(before, facts) && !address_is_late;
    unsigned cycles;

    if (kind_of(insn) == KIND_MULTIPLE) cycles = 1 + (insn->bytes + 3) / 4;
    else cycles = is_buffered(insn) ? 1 : 2;

    if (kind_of(insn) != KIND_MULTIPLE && overlaps) cycles--;
    if (kind_of(insn) == KIND_LOAD && before->after == AFTER_STORE) cycles++;
    if (after_alu && address_is_late) cycles++;
    if (!is_buffered(insn)) cycles += bank_wait(before, facts);
    if (insn->jumps) cycles += REFILL_CYCLES;
    return cycles + before->wait_owed + split_cycles(insn, facts->address);
}

static unsigned execute_cycles(const Pipeline *before, const Insn *insn, const Facts *facts) {
    switch (kind_of(insn)) {
    case KIND_IT: return before->after != AFTER_NARROW_ALU;
    case KIND_FIXED: return TIMINGS[insn->op].cycles;
    case KIND_BRANCH: return branch_cycles(insn);
    case KIND_DIVIDE: return facts->divide_cycles;
    case KIND_LOAD:
    case KIND_STORE:
    case KIND_MULTIPLE: return access_cycles(before, insn, facts);
    default: return 1;
    }
}

static After after(const Insn *insn) {
    switch (kind_of(insn)) {
    case KIND_ALU: return insn->size == 2 ? AFTER_NARROW_ALU : AFTER_ALU;
    case KIND_LOAD: return AFTER_LOAD;
    case KIND_STORE: return is_buffered(insn) ? AFTER_STORE : AFTER_COMPLETED_ACCESS;
    case KIND_MULTIPLE: return AFTER_COMPLETED_ACCESS;
    default: return AFTER_OTHER;
    }
}

unsigned pipeline_step(Pipeline *pipeline, const Insn *insn, const Facts *facts) {
    const Pipeline before = *pipeline;
    Pipeline next = {.after = AFTER_OTHER, .queued = before.queued};
    bool executed = facts->executed || !cost_needs_condition(insn);
    unsigned cycles = executed ? execute_cycles(&before, insn, facts) : 1;
    unsigned stall = 0;

    if (insn->size == 4 && insn->address & 2) {
        if (before.after == AFTER_BRANCH) stall = 1;
        else if (next.queued) stall = --next.queued == 0;
    } else if (next.queued) {
        next.queued = FETCH_QUEUE_WORDS;
    }
    if (cycles > 1) next.queued = FETCH_QUEUE_WORDS;

    if (executed) {
        if (before.fp_busy && awaited_registers(insn) >> before.fp_busy & 1) stall++;
        next.after = after(insn);
        if (kind_of(insn) == KIND_ALU || kind_of(insn) == KIND_LOAD) next.written = insn->writes & 0xFFFF;
        if (accesses_memory(insn)) next.bank = facts->bank;
        if (is_buffered(insn)) next.wait_owed = bank_wait(&before, facts);
        if (TIMINGS[insn->op].is_late) next.fp_busy = insn->d;
    }
    *pipeline = executed && insn->jumps ? PIPELINE_AFTER_BRANCH : next;
    return cycles + stall;
}
