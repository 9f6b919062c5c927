/* What a board must get right before any of its numbers counts. The host judges the results:
 * see maskbench_worker/targets/board/self_test.py. */
#include "mailbox.h"
#include "maskbench.inc"

#define ROUNDS 1000
#define ADDITIONS 31
#define WORDS 48

/* ROUNDS times: ADDITIONS + 1 instructions of one cycle, and a branch. Returns the additions made. */
function mb_board_known_loop
    movs r0, #0
    movs r2, #1
    movw r1, #ROUNDS
1:  .rept ADDITIONS
    adds r0, r0, r2
    .endr
    subs r1, #1
    bne 1b
    bx lr
end_function mb_board_known_loop

/* Stores WORDS words of the chip's RNG where the mailbox's argument points. */
function mb_board_draw
    ldr r2, =mb_mailbox
    ldr r2, [r2, #MB_MAILBOX_ARGUMENT]
    load_constant r1, MB_RNG_BASE
    movs r0, #WORDS
1:  ldr r3, [r1, #MB_RNG_SR]
    cmp r3, #MB_RNG_READY
    bne 1b
    ldr r3, [r1, #MB_RNG_DR]
    stm r2!, {r3}
    subs r0, #1
    bne 1b
    bx lr
end_function mb_board_draw
