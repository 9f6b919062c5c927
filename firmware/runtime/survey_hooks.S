/* The parts of a survey that C cannot express. In a copy of the image, the host sends each call of a
 * component's function to a stub:
 *
 *     push {r0, lr};  bl mb_board_enter;  bl function;  b.w mb_board_leave
 *
 * A caller may know which registers its callee spares, so the hooks keep every register and the
 * flags, and the function starts with its caller's stack pointer. Only the few cycles outside each
 * hook's two reads of the counter fall into a node; they never vary, and the host takes them off. */
#include "core.h"
#include "mailbox.h"
#include "maskbench.inc"

#define PAINT 0x5AC3A53C

/* r0: the counter. r4: the flags. r5: the counter's address. */
.macro stop_the_clock
    push {r0-r5, r12, lr}
    load_constant r5, MB_DWT_CYCCNT_ADDRESS
    ldr r0, [r5]
    mrs r4, apsr
.endm

/* r0: where the counter goes. */
.macro start_the_clock
    msr apsr_nzcvqg, r4
    ldr r1, [r5]
    str r1, [r0]
    pop {r0-r5, r12, lr}
.endm

function mb_board_enter
    stop_the_clock
    mov r1, lr
    ldr r2, [sp, #36] /* the lr that the stub pushed */
    bl mb_survey_descend
    start_the_clock
    add sp, #8
    bx lr
end_function mb_board_enter

function mb_board_leave
    stop_the_clock
    add r1, sp, #28 /* the saved lr becomes the real return address */
    bl mb_survey_ascend
    start_the_clock
    bx lr
end_function mb_board_leave

/* Paints the stack down to where the mailbox's argument points, and returns its size. Uses none itself. */
function mb_board_paint_stack
    ldr r1, =mb_mailbox
    ldr r1, [r1, #MB_MAILBOX_ARGUMENT]
    load_constant r2, PAINT
    mov r3, sp
    subs r0, r3, r1
1:  str r2, [r1], #4
    cmp r1, r3
    blo 1b
    bx lr
end_function mb_board_paint_stack

/* Returns how many bytes still have their paint, from where the mailbox's argument points. */
function mb_board_unused_stack
    ldr r1, =mb_mailbox
    ldr r1, [r1, #MB_MAILBOX_ARGUMENT]
    load_constant r2, PAINT
    mov r3, r1
1:  ldr r0, [r3]
    cmp r0, r2
    bne 2f
    adds r3, #4
    cmp sp, r3
    bhi 1b
2:  subs r0, r3, r1
    bx lr
end_function mb_board_unused_stack
