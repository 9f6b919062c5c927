/* The state of one emulated chip, and the parts of the core that work on it. */
#ifndef MB_MACHINE_H
#define MB_MACHINE_H

#include <stddef.h>

#include "block.h"
#include "calltree.h"

#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define NEVER UINT64_MAX
#define EXCEPTION_RETURN 0xFFFFFFF8u
#define RETURN_TO_PROCESS_STACK 4u
#define EACH_BLOCK(m, block) \
    for (unsigned bucket = 0; bucket < BUCKETS; bucket++) \
        for (Block *block = (m)->blocks[bucket]; block; block = block->next)

enum { PAGE_BYTES = 1024, MAX_REGIONS = 24, BUCKETS = 8192, MAX_WATCHES = 256, MAX_STEP_HOOKS = 512 };

typedef enum { REGION_RAM, REGION_FLASH, REGION_RNG, REGION_DEVICE, REGION_RETURN } RegionKind;

/* How the next block is reached. */
typedef enum { ARRIVAL_NEW, ARRIVAL_REPEATED, ARRIVAL_IN_HANDLER } Arrival;

typedef struct {
    uint32_t origin, size;
    uint32_t physical; /* differs from `origin` in an alias */
    uint8_t *host;
    uint8_t kind, bank, wait;
    bool executable;
    Machine *machine;
} Region;

typedef struct {
    uint32_t entry, return_to, calls_left, nested;
    bool pending;
    uint32_t core[16], fpu[16];
} Watch;

typedef struct {
    uint32_t control, reload, frozen_value;
    uint64_t zero_at; /* when the count next reaches zero */
    bool counted, pending, in_handler;
    uint32_t saved_fpu[16], saved_fpscr, saved_control;
    bool saves_fpu;
} SysTick;

typedef struct {
    uint32_t demcr, control, frozen_value;
    uint64_t zero_at;
    bool is_broken;
} CycleCounter;

typedef struct {
    uint32_t cfsr, hfsr, address;
} FaultStatus;

typedef struct {
    uint64_t due, interval, changes;
    uint32_t blocks_left, pc;
    uint32_t registers[16 + 32 + 4];
    uint8_t *ram;
    bool ram_saved, may_leave, diverged;
} LoopCheck;

struct Machine {
    /* Read on every block. */
    Engine engine;
    Totals totals;
    Pipeline pipeline;
    uint64_t attention_at; /* the cycle from which a block needs more than timing */
    Block *block;          /* the one running, or the last */
    Path *path;            /* its path; NULL if it was stepped, or is accounted for */
    CallTree *tree;
    uint32_t stack_top, lowest_sp, stack_limit; /* of the stack in use */
    uint32_t fpu_enabled;
    bool predicts;

    bool stepping, jumped, plain, runs_from_ram;
    uint32_t next_step; /* the first instruction of `block` not yet stepped */
    uint32_t last_pc;   /* of the last instruction stepped */
    uint64_t stepped;
    uc_hook step_hooks[MAX_STEP_HOOKS];
    uint32_t step_hook_count, step_hook_limit;
    bool all_hooked;
    Block *previous_block; /* the one before a block that is stepped */
    Block *unhooked;       /* the block that asked to be stepped */
    Arrival arrival;

    Trng trng;
    uint32_t *rng_registers;
    uint64_t unready_at, unready_instructions; /* of the last poll, if it failed; else NEVER */
    uint64_t early_rng_reads;
    uint32_t prng;
    /* Only a chip behind a debug port has these. */
    RngConditions rng_conditions;
    bool rng_is_stalled;
    uint32_t rng_errors, rng_latched_errors; /* as in SR */
    bool flash_is_programmable;
    FaultStatus fault;

    Flash flash;
    SysTick systick;
    CycleCounter counter;
    uint32_t vector_table, cpacr;
    Peripheral peripheral;
    uint64_t outside_changes; /* counts whatever makes equal registers and RAM behave differently */
    LoopCheck loop;

    Window window;
    Totals window_start;
    Stack *stacks;
    uint32_t stack_count, stack_index;
    Watch watches[MAX_WATCHES]; /* the first is the operation */
    uint32_t watch_count;
    uint64_t seed, max_cycles, limit_at, budget;
    bool profiled;
    CallTree *finished_tree;
    InstructionCost *costs;
    uint32_t cost_count;
    uint32_t *function_bounds, function_count;

    Stop stop;
    Region regions[MAX_REGIONS];
    uint32_t region_count;
    Block *blocks[BUCKETS];
};

/* memory.c */
uc_err memory_open(Machine *m, const BankConfig *banks, uint32_t count, uint32_t peripheral_wait);
void memory_close(Machine *m);
/* STOP_NONE, or why silicon would refuse the access. `region` holds the first byte. */
StopReason memory_check(const Machine *m, const Insn *insn, uint32_t address, const Region **region);

static inline const Region *region_at(const Machine *m, uint32_t address) {
    for (const Region *r = m->regions, *end = r + m->region_count; r < end; r++)
        if (address - r->origin < r->size) return r;
    return NULL;
}

/* run.c */
void on_block(uc_engine *uc, uint64_t address, uint32_t size, void *machine);
/* The first reason stands. */
void request_stop(Machine *m, StopReason reason, uint32_t pc, uint32_t address);
uint32_t current_pc(const Machine *m);
void leave_block(Machine *m, uint32_t next);
/* For time that belongs to no instruction: sleep, and entering or leaving a handler. */
void charge_last_instruction(Machine *m, uint64_t cycles);

/* stepper.c */
void stepper_hook_block(Machine *m, Block *block);
void stepper_unhook_all(Machine *m);
void stepper_finish(Machine *m);

/* stacks.c */
void stacks_open(Machine *m);
void stacks_close(Machine *m);
/* After sp has been given a value that may belong to another stack. */
void stacks_switch(Machine *m);
/* After each instruction that is stepped. */
void stacks_check_step(Machine *m);
bool may_switch_stacks(const Insn *insn);
static inline bool is_off_known_stack(const Machine *m, uint32_t sp) { return sp < m->lowest_sp || sp > m->stack_top; }
/* A thread may start below the top of its stack, by popping registers that were put there for it. */
static inline void note_stack_top(Machine *m) {
    if (UNLIKELY(m->engine.cpu->r[SP] > m->stack_top)) m->stack_top = m->engine.cpu->r[SP];
}

/* rng.c */
static inline bool rng_enabled(const Machine *m) { return m->rng_registers[0] & RNG_CR_RNGEN && !m->rng_is_stalled; }
static inline bool rng_ready(const Machine *m, uint64_t now) { return now >= m->trng.ready_at && rng_enabled(m); }
void rng_read_status(Machine *m, uint64_t now, uint64_t instructions);
void rng_read_data(Machine *m, uint64_t now);
/* Serves the reads of a predicted block. False if it has to be stepped; nothing has changed then. */
bool rng_serve_path(Machine *m, Block *block, Path *path);

/* system.c */
bool system_access(Machine *m, uint32_t address, bool writes, uint32_t *value);
void systick_update(Machine *m);
uint64_t systick_due(const Machine *m);
bool interrupt_may_start(const Machine *m);
enum { HARD_FAULT_VECTOR = 3, TICK_VECTOR = 15 };
uint32_t interrupt_enter(Machine *m, uint32_t pc, uint32_t number);
uint32_t interrupt_leave(Machine *m, uint32_t exception_return);

/* debugger.c */
static inline bool rng_is_guarded(const Machine *m) { return m->rng_conditions.is_guarded && !m->systick.in_handler; }
uint32_t guard_fault_enter(Machine *m, uint32_t pc, uint32_t address);

/* window.c */
bool window_notes(const Machine *m, uint32_t address);
void window_visit(Machine *m, uint32_t address);
void window_close(Machine *m);

/* endless.c */
bool is_idle_loop(const Machine *m, uint32_t address);
void loop_check_restart(Machine *m);
void loop_check(Machine *m, uint32_t pc);

/* block.c */
void block_renote(Machine *m, uint32_t address);
bool fetch_insn(const Machine *m, uint32_t address, uint8_t it_state, Insn *insn);
static inline unsigned bucket_of(uint32_t address) { return address >> 1 & (BUCKETS - 1); }

#endif
