/* The timing rules at zero flash wait states. docs/cycle-model.md gives each with its source. */
#ifndef MB_PIPELINE_H
#define MB_PIPELINE_H

#include "timing.h"

typedef enum {
    AFTER_BRANCH,
    AFTER_OTHER,
    AFTER_ALU,
    AFTER_NARROW_ALU,
    AFTER_LOAD,
    AFTER_STORE,           /* with an immediate offset: its data phase is still to come */
    AFTER_COMPLETED_ACCESS /* any other access */
} After;

/* All that one instruction's cost can depend on, of those before it. */
typedef union {
    struct {
        uint8_t after;
        uint8_t bank;    /* of the last instruction's access */
        uint8_t queued;  /* misaligned wide instructions until the fetch queue runs dry; 0 once it has */
        uint8_t fp_busy; /* the FPU register whose result is a cycle late, or 0 */
        uint16_t written;
        uint16_t wait_owed; /* by a buffered store, to an access that follows it at once */
    };
    uint64_t bits;
} Pipeline;

/* What only the running program knows about an instruction. */
typedef struct {
    bool executed;
    uint8_t bank, wait;
    uint8_t divide_cycles;
    uint32_t address;
} Facts;

static const Pipeline PIPELINE_AFTER_BRANCH = {.bits = 0};

unsigned pipeline_step(Pipeline *pipeline, const Insn *insn, const Facts *facts);
unsigned divide_cycles(uint32_t dividend, uint32_t divisor, bool is_signed);

/* An ALU instruction takes its slot and holds up an address even if its condition fails. */
static inline bool cost_needs_condition(const Insn *i) { return is_conditional(i) && kind_of(i) != KIND_ALU; }

#endif
