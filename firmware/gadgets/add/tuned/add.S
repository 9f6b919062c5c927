/* The chain of full adders of BC22 Algorithm 6, with each share's linear steps fused around the AND:
 *
 *     a = x ^ y        b = x ^ c        sum = a ^ c        c' = x ^ AND(a, b)
 *
 * pini.inc says what protects the shares.
 * r0: x, r1: y, both at the current slice. z and the end of x wait in the frame. */
#include "pini.inc"

#define Z SLOT(0)
#define END SLOT(1)
#define SHARES_ARGUMENT (FRAME + 9 * 4)

/* `mask` points at the current slice of z. */
.macro full_adder index, n, a, b, c
    ldr.w term, [r0, #4 * \index]
    ldr.w \a, [r1, #4 * \index]
    eor \a, \a, term
    eor \b, \c, term
    eor \c, \a, \c
    str.w \c, [mask, #4 * \index]
    .if \n <= TAKING_TURNS
    wash_store_bus
    .endif
    and \c, \a, \b
    eor \c, \c, term
.endm

.macro add_slices n
    clear_shares \n
    b .Lslice\@
    .balign 4
.Lcarry\@:
    cross_terms \n
.Lslice\@:
    ldr.w mask, [sp, #Z]
    each_share \n, full_adder
    adds mask, mask, #MB_STRIDE
    adds r0, r0, #MB_STRIDE
    adds r1, r1, #MB_STRIDE
    ldr term, [sp, #END]
    str mask, [sp, #Z]
    cmp r0, term
    bne .Lcarry\@
    return_from_kernel \n
.endm

function mb_add_slices
    push_frame
    movs mask, #MB_STRIDE
    mla r3, r3, mask, r1
    str r0, [sp, #Z]
    str r3, [sp, #END]
    mov r0, r1
    mov r1, r2
    ldr mask, [sp, #SHARES_ARGUMENT]
    start_kernel
    for_share_count add_slices
end_function mb_add_slices
