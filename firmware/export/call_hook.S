/* Assembly kernels draw masks with the stack at any multiple of four, and some keep values in s0-s15.
 * These give the hook the calling convention that a C function expects. */
#include "maskbench.inc"

.macro call_hook
    mov r4, sp
    bic r0, r4, #7
    mov sp, r0
    bl mb_random_word
    mov sp, r4
.endm

function mb_call_hook
    push {r4, lr}
    call_hook
    pop {r4, pc}
end_function mb_call_hook

#ifdef __ARM_FP
function mb_call_hook_keeping_fpu
    push {r4, lr}
    vpush {s0-s15}
    call_hook
    vpop {s0-s15}
    pop {r4, pc}
end_function mb_call_hook_keeping_fpu
#endif
