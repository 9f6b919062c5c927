/* void mb_wipe(size_t bytes): clears what a function that has just returned left behind. That is `bytes` of stack,
 * rounded up to 64, and the registers that it need not restore: r0-r3, r12, the flags and s0-s15.
 * Every word is overwritten by a zero, so no two shares meet. */
#include "maskbench.inc"

function mb_wipe
    movs r1, #0
    .irp pair, 0, 1, 2, 3, 4, 5, 6, 7
    vmov d\pair, r1, r1
    .endr
    mov r2, sp
1:  vpush {d0-d7}
    subs r0, r0, #64
    bgt 1b
    mov sp, r2
    mov r12, r1
    movs r0, #0
    movs r2, #0
    subs r3, r1, r1
    uadd8 r3, r3, r3
    bx lr
end_function mb_wipe
