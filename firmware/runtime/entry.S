/* The vector table, and the two entries that C cannot express. */
#include "mailbox.h"
#include "maskbench.inc"

#define DWT_CYCCNT 0xE0001004

    .section .vectors, "a", %progbits
    .word mb_stack_top
    .word mb_reset
    .rept 14 /* the core's other exceptions; no interrupt is ever enabled */
    .word mb_fault
    .endr

function mb_fault
    mov r0, sp
    b mb_report_fault
end_function mb_fault

/* In assembly because GCC may move a call out from between two reads of the counter.
 * r4-r11 get values that no code produces by chance, so that losing one is always seen. */
function mb_timed_call
    push {r3-r11, lr} /* r3's slot will hold the counter at the start */
    .irp number, 4, 5, 6, 7, 8, 9, 10, 11
    load_constant r\number, (0xCA11EE00+\number)
    .endr
    ldr r0, =mb_mailbox
    ldr r0, [r0, #MB_MAILBOX_OPERATION]
    ldr r1, =DWT_CYCCNT
    ldr r1, [r1]
    str r1, [sp]
    blx r0
    ldr r1, =DWT_CYCCNT
    ldr r1, [r1]
    ldr r2, [sp]
    subs r1, r1, r2
    ldr r2, =mb_mailbox
    str r0, [r2, #MB_MAILBOX_RETURNED]
    str r1, [r2, #MB_MAILBOX_CYCLES]
    pop {r3-r11, pc}
end_function mb_timed_call
