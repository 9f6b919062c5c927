/* The mailbox through which a host drives the firmware, on the emulator and on a board alike.
 *
 * After reset the firmware sets the chip up and stops at BKPT 0. The host writes the inputs by
 * symbol, stores the address of an `int operation(void)` in `operation` and resumes after the
 * BKPT. The firmware calls the operation, fills in the other fields and stops at BKPT 0 again.
 * A fault stops at BKPT 1. */
#ifndef MB_MAILBOX_H
#define MB_MAILBOX_H

#define MB_MAILBOX_OPERATION 0
#define MB_MAILBOX_RETURNED 4
#define MB_MAILBOX_CYCLES 8

#ifndef __ASSEMBLER__
#include <stdint.h>

typedef struct {
    int (*operation)(void);
    int32_t returned;
    uint32_t cycles;   /* CYCCNT across the call */
    uint32_t overhead; /* CYCCNT across a call of an empty function */
    uint32_t fault_pc;
    uint32_t fault_status; /* SCB CFSR */
} mb_mailbox_t;

extern volatile mb_mailbox_t mb_mailbox;

/* Calls mb_mailbox.operation with known values in r4-r11, and records `returned` and `cycles`. */
void mb_timed_call(void);
#endif

#endif
