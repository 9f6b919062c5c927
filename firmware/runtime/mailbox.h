/* The mailbox through which a host drives the firmware, on the emulator and on a board alike.
 *
 * After reset the firmware sets the chip up and stops at BKPT 0. The host writes the inputs by
 * symbol, stores the address of an `int operation(void)` in `operation` and resumes after the
 * BKPT. The firmware calls the operation, fills in the other fields and stops at BKPT 0 again.
 * A fault stops at BKPT 1, and a clock that does not start at BKPT 2.
 *
 * maskbench_worker/targets/board/mailbox.py mirrors the layout. */
#ifndef MB_MAILBOX_H
#define MB_MAILBOX_H

#define MB_MAILBOX_OPERATION 0
#define MB_MAILBOX_RETURNED 4
#define MB_MAILBOX_CYCLES 8
#define MB_MAILBOX_ARGUMENT 32
#define MB_MAILBOX_KEPT 36

#ifndef __ASSEMBLER__
#include <stdint.h>

typedef struct {
    int (*operation)(void);
    int32_t returned;
    uint32_t cycles;   /* CYCCNT across the call, modulo 2^32 */
    uint32_t overhead; /* CYCCNT across a call of mb_empty_operation */
    uint32_t fault_pc;
    uint32_t fault_status;  /* SCB CFSR */
    uint32_t fault_address; /* SCB MMFAR or BFAR, where CFSR says that one is valid */
    uint32_t stopped_clock; /* an mb_clock_t */
    void *argument;         /* for the operations of self_test.S and survey.c */
    uint32_t kept[8];       /* r4-r11 after the call */
} mb_mailbox_t;

extern volatile mb_mailbox_t mb_mailbox;

/* Calls mb_mailbox.operation with known values in r4-r11, and records `returned`, `cycles` and `kept`. */
void mb_timed_call(void);
/* Takes three cycles: it sets r0 and returns. */
int mb_empty_operation(void);
#endif

#endif
