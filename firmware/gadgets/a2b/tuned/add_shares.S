/* The adder tree of BC22 Algorithm 8, in place, with one unrolled adder for each share count.
 *
 * At a node of n shares, the first n/2 shares of a slice hold one operand x and the others hold y.
 * Padded with zeros, x ^ y is then the slice as it stands; call it a. With carry c, a full adder is
 *
 *     b = x ^ c        sum = a ^ c        c' = x ^ AND(a, b)
 *
 * Within share i, x_i ^ (a_i & b_i) is a_i & c_i in either half, so c' takes the place of c, and the
 * padding is never stored. All of that touches one share at a time. Two shares meet only in
 * `cross_term`, as in PINI1: the other share's b appears only under the pair's fresh mask.
 * Registers are reused between shares without clearing, so this is not hardened. */
#include "maskbench.inc"

slice   .req r0 /* the node's first share in the current slice */
rng     .req r1 /* MB_RNG_BASE */
a_i     .req r2
a_j     .req r3
mask    .req r4
term    .req r5
/* Up to four shares keep b and c here. More keep them on the stack, and use the first two of
 * each for shares i and j. */
b_0     .req r6
b_1     .req r7
b_2     .req r8
b_3     .req r9
c_0     .req r10
c_1     .req r11
c_2     .req r12
c_3     .req lr

/* c ^= mask ^ (a & other_b) */
.macro cross_term c, a, other_b
    bic term, mask, \a
    eor \c, \c, term
    eor term, \other_b, mask
    ands term, term, \a
    eor \c, \c, term
.endm

.macro cross_pair b_i, c_i, b_j, c_j
    draw_random mask, rng
    cross_term \c_i, a_i, \b_j
    cross_term \c_j, a_j, \b_i
.endm

/* The steps within one share that come before its cross terms. */
.macro open_share index, n, a, b, c
    .if \index < \n / 2
    eor \b, \c, \a
    .else
    mov \b, \c
    .endif
    and \c, \c, \a
.endm

/* Stores the sum of share i, once no pair needs its a any more. */
.macro close_share index, n, a, b
    .if \index < \n / 2
    str \b, [slice, #4 * \index]
    .else
    eor \a, \a, \b
    str \a, [slice, #4 * \index]
    .endif
.endm

.macro full_adder_in_registers n
    .irp i, 0, 1, 2, 3
    .if \i == \n - 1
    close_share \i, \n, a_j, b_\i /* still loaded from the last pair */
    .elseif \i < \n
    ldr a_i, [slice, #4 * \i]
    .irp j, 1, 2, 3
    .if \i < \j && \j < \n
    .if \i == 0 || \i < \n - 2 /* otherwise the pair before left it loaded */
    ldr a_j, [slice, #4 * \j]
    .endif
    .if \i == 0
    .if \j == 1
    open_share 0, \n, a_i, b_0, c_0
    .endif
    open_share \j, \n, a_j, b_\j, c_\j
    .endif
    cross_pair b_\i, c_\i, b_\j, c_\j
    .endif
    .endr
    close_share \i, \n, a_i, b_\i
    .endif
    .endr
.endm

/* The frame holds c_i at 8i and b_i at 8i + 4. */
.macro load_share index, n, a, b, c
    ldr \a, [slice, #4 * \index]
    ldr \c, [sp, #8 * \index]
    .if row == 0
    open_share \index, \n, \a, \b, \c
    str \b, [sp, #8 * \index + 4]
    .else
    ldr \b, [sp, #8 * \index + 4]
    .endif
.endm

.macro full_adder_on_stack n
    .set row, 0
    .rept \n - 1
    load_share row, \n, a_i, b_0, c_0
    .set column, row + 1
    .rept \n - 1 - row
    load_share column, \n, a_j, b_1, c_1
    cross_pair b_0, c_0, b_1, c_1
    str c_1, [sp, #8 * column]
    .set column, column + 1
    .endr
    str c_0, [sp, #8 * row]
    close_share row, \n, a_i, b_0
    .set row, row + 1
    .endr
    close_share row, \n, a_j, b_1
.endm

/* Expands `step index, c` for each share, with the register that holds its carry, if any. */
.macro each_carry n, step
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    .if \i < \n && \n <= 4
    \step \i, c_\i
    .elseif \i < \n
    \step \i
    .endif
    .endr
.endm

.macro clear_carry index, c
    .ifb \c
    str term, [sp, #8 * \index]
    .else
    mov \c, term
    .endif
.endm

.macro add_last_carry index, c
    ldr a_i, [slice, #4 * \index]
    .ifb \c
    ldr term, [sp, #8 * \index]
    eors a_i, a_i, term
    .else
    eor a_i, a_i, \c
    .endif
    str a_i, [slice, #4 * \index]
.endm

/* In: `slice`, `rng`, and in a_i the bytes from the lowest slice to the highest (not 0).
 * Keeps `rng` and nothing else: only mb_add_shares calls these. */
.macro define_adder n
local_function add_halves_\n
    .set frame, 0
    .if \n > 4
    .set frame, 8 * \n
    .endif
    adds a_i, a_i, slice
    push {a_i, lr}
    .if frame
    sub sp, sp, #frame
    .endif
    movs term, #0
    each_carry \n, clear_carry
.Lnext_bit_\n:
    .if frame
    full_adder_on_stack \n
    .else
    full_adder_in_registers \n
    .endif
    adds slice, slice, #MB_STRIDE
    ldr term, [sp, #frame]
    cmp slice, term
    bne .Lnext_bit_\n
    each_carry \n, add_last_carry
    add sp, sp, #frame + 4
    pop {pc}
end_function add_halves_\n
.endm

/* Converts the n shares from `first` on: both halves, then their sum. */
.macro convert first, n
    .if \n > 1
    convert \first, (\n/2)
    convert (\first+\n/2), (\n-\n/2)
    ldrd slice, a_i, [sp]
    .if \first
    adds slice, slice, #4 * \first
    .endif
    .irp size, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16
    .if \size == \n
    bl add_halves_\size
    .endif
    .endr
    .endif
.endm

/* Every node has NSHARES shares, or at most half as many, rounded up. */
    .irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16
    .if \n == NSHARES || \n <= (NSHARES + 1) / 2
    define_adder \n
    .endif
    .endr

/* r0: slices, r1: bits */
function MB_PRIVATE(mb_add_shares)
    subs r1, r1, #1
    movs r2, #MB_STRIDE
    muls r1, r2, r1
    push {r0, r1, r3-r11, lr}
    load_constant rng, MB_RNG_BASE
    convert 0, NSHARES
    add sp, sp, #8
    pop {r3-r11, pc}
end_function MB_PRIVATE(mb_add_shares)
