/* What Python calls. abi.py mirrors these types. */
#ifndef MB_API_H
#define MB_API_H

#include "flash.h"
#include "trng.h"

#define EXPORT __attribute__((visibility("default")))

typedef struct Machine Machine;

/* Code that jumps here has returned to the host. */
#define HOST_RETURN 0xFFFFFF00u

typedef enum {
    STOP_NONE,
    STOP_BREAKPOINT,
    STOP_RETURNED,
    STOP_IDLE,
    STOP_CYCLE_LIMIT,
    STOP_ENDLESS,
    STOP_SLEEP,
    STOP_WILD_LOAD,
    STOP_WILD_STORE,
    STOP_FLASH_STORE,
    STOP_WILD_JUMP,
    STOP_ARM_STATE,
    STOP_UNDEFINED,
    STOP_MISALIGNED,
    STOP_FPU_DISABLED,
    STOP_STACK_OVERFLOW,
    STOP_RNG_NOT_READY,
    STOP_SUPERVISOR_CALL,
    STOP_CLOBBERED, /* address: the function; detail: a bit for each register, as in Insn.writes */
    STOP_PERIPHERAL,
    STOP_ENGINE, /* detail: Unicorn's error, or its exception number */
    /* These never reach Python. */
    STOP_TO_STEP,
    STOP_TO_UNHOOK,
    STOP_TO_INTERRUPT,
    STOP_TO_RESUME_THREAD,
    STOP_TO_GUARD_FAULT,
} StopReason;

typedef struct {
    uint32_t reason, pc, address, in_handler;
    uint64_t detail;
} Stop;

typedef struct {
    uint64_t cycles, instructions, random_words, rng_wait_cycles;
} Totals;

typedef struct {
    Totals totals;
    uint32_t entry_sp, last_node, returned, state; /* the node of the call tree in which it closed */
} Window;
enum { WINDOW_AWAITED, WINDOW_OPEN, WINDOW_CLOSED };

typedef struct {
    uint32_t top, lowest, limit;
} Stack;

/* A call that has not returned. `caller` and `callee` are nodes of the call tree. */
typedef struct {
    uint32_t return_to, sp, caller, callee;
} Frame;

typedef struct {
    uint32_t origin, size, alias, has_alias, wait, executable, is_flash;
} BankConfig;

typedef struct {
    uint64_t cycles, executions;
    uint32_t address;
} InstructionCost;

typedef struct {
    Totals own;
    uint64_t calls;
    uint32_t entry, parent;
} CallNode;

/* Serves a register that the core does not model itself. Returns false to stop the run. */
typedef bool (*Peripheral)(uint32_t address, uint32_t bytes, bool writes, uint32_t *value);

/* These two return NULL, or what went wrong. */
EXPORT const char *mb_load_engine(const char *library);
EXPORT const char *mb_open(Machine **machine, const BankConfig *banks, uint32_t count, uint32_t peripheral_wait,
                           Peripheral peripheral);
EXPORT void mb_close(Machine *m);

/* NULL unless the range lies in one bank. Code in flash must be in place before the first run. */
EXPORT uint8_t *mb_memory(Machine *m, uint32_t address, uint32_t bytes);
/* r0-r15, and s0-s31. */
EXPORT uint32_t *mb_core_registers(Machine *m);
EXPORT uint32_t *mb_fpu_registers(Machine *m);

EXPORT void mb_set_flash(Machine *m, const FlashConfig *config);
EXPORT void mb_set_trng(Machine *m, const TrngConfig *config);
/* Each entry to this function counts as a random word. */
EXPORT void mb_set_prng(Machine *m, uint32_t address);
EXPORT void mb_set_stack_limit(Machine *m, uint32_t limit);
EXPORT void mb_set_vector_table(Machine *m, uint32_t address);
/* As start-up code would: the FPU, the RNG and the cycle counter. */
EXPORT void mb_enable_all(Machine *m);
/* Steps every instruction instead of predicting blocks. The numbers are the same. */
EXPORT void mb_set_plain(Machine *m, bool plain);
/* Functions as pairs of start and end, sorted. They tell tail calls from other jumps. */
EXPORT void mb_set_functions(Machine *m, const uint32_t *bounds, uint32_t count);

/* Measures the next call of `entry`, and checks the callee-saved registers of it and of `watched`. */
EXPORT void mb_await_call(Machine *m, uint32_t entry, uint64_t seed, uint64_t max_cycles, bool profiled,
                          const uint32_t *watched, uint32_t count);
/* Measures from `entry` to whatever ends the run. */
EXPORT void mb_measure_all(Machine *m, uint32_t entry, uint64_t seed, uint64_t max_cycles, bool profiled);
/* Runs from `pc`, for at most `budget` cycles outside the window. */
EXPORT const Stop *mb_run(Machine *m, uint32_t pc, uint64_t budget);

EXPORT uint64_t mb_cycles(Machine *m);
EXPORT bool mb_ran_from_ram(Machine *m);
EXPORT uint64_t mb_early_rng_reads(Machine *m);
EXPORT bool mb_has_measured(Machine *m);
/* Closes the window if it is still open. */
EXPORT const Window *mb_window(Machine *m);
EXPORT uint32_t mb_call_tree(Machine *m, const CallNode **nodes);
/* Those that were left when the window closed, the outermost first. */
EXPORT uint32_t mb_call_frames(Machine *m, const Frame **frames);
/* Each that the stack pointer was on while the window was open, the first one first. */
EXPORT uint32_t mb_stacks(Machine *m, const Stack **stacks);
/* An address may appear more than once. */
EXPORT uint32_t mb_instruction_costs(Machine *m, const InstructionCost **costs);
/* How many instructions were stepped, because their block could not be predicted. */
EXPORT uint64_t mb_stepped_instructions(Machine *m);

/* For a chip behind a debug port (debugger.c). */

typedef struct {
    uint32_t has_bus_clock, has_own_clock;
    uint32_t has_seed_error; /* for as long as this is set */
    uint32_t had_seed_error; /* once: the flag stays until the firmware clears it */
    uint32_t is_guarded;     /* by the MPU */
} RngConditions;

/* From now on a store to flash is put to the `Peripheral` first, and then made. */
EXPORT void mb_make_flash_programmable(Machine *m);
/* CYCCNT will never run, whatever the firmware does. */
EXPORT void mb_break_counter(Machine *m);
/* After the host has written over what may be code. */
EXPORT void mb_forget_code(Machine *m, uint32_t address, uint32_t bytes);
/* A word of the RNG, or of a register that the core models itself. False for any other. */
EXPORT bool mb_access(Machine *m, uint32_t address, bool writes, uint32_t *value);
/* By Unicorn's number for it. */
EXPORT void mb_access_register(Machine *m, int number, bool writes, uint32_t *value);
EXPORT void mb_set_rng_conditions(Machine *m, const RngConditions *conditions);
/* Fills the TRNG, as a rest does. It goes on from `seed`, or if that is NULL from where it was. */
EXPORT void mb_rest_rng(Machine *m, const uint64_t *seed);
EXPORT void mb_pass_time(Machine *m, uint64_t cycles);
/* Takes a HardFault with these bits of CFSR. Returns the handler, or 0 if the core locks up. */
EXPORT uint32_t mb_enter_fault(Machine *m, uint32_t pc, uint32_t status, uint32_t address);

#endif
