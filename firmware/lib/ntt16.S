/* The NTT modulo 3329 on two 16-bit coefficients at a time. ntt16.h has the ranges.
 *
 * Products use Plantard's reduction. With p = x / q modulo 2^32, the top half of
 * (top half of p) * q + ROUNDING is -x / 2^32 modulo q, at most 1664 in size, for any |x| < 2.03e9.
 *   r2 scratch, r3 the twiddle, r12 q, lr ROUNDING */
#define MODULUS 3329
#define ROOT 17
#define PAIR_BYTES 4
#define TWIDDLE_BYTES 4
#include "ntt.inc"

#define ROUNDING (0x8000 + MODULUS / 2)
/* What cancels the factor that a reduction leaves. */
#define MINUS_2_TO_32 (MODULUS - (1 << 32) % MODULUS)

.macro constants
    movw r12, #MODULUS
    movw lr, #ROUNDING
.endm

.macro twiddle value
    .word ((((\value) * MINUS_2_TO_32) % MODULUS) * .Linverse) & 0xffffffff
.endm

.macro next_twiddle
    ldr r3, [r1], #4
.endm

/* target = twiddle * source. Changes source. */
.macro multiply target, source
    smulwb r2, r3, \source
    smulwt \source, r3, \source
    smlabb r2, r2, r12, lr
    smlabb \source, \source, r12, lr
    pkhtb \target, \source, r2, asr #16
.endm

.macro scale register
    multiply \register, \register
.endm

.macro forward low, high
    multiply r2, \high
    usub16 \high, \low, r2
    uadd16 \low, \low, r2
.endm

.macro inverse low, high
    usub16 r2, \low, \high
    uadd16 \low, \low, \high
    smulwt \high, r3, r2
    smulwb r2, r3, r2
    smlabb \high, \high, r12, lr
    smlabb r2, r2, r12, lr
    pkhtb \high, \high, r2, asr #16
.endm

define_forward mb_ntt16_forward, constants
define_inverse mb_ntt16_inverse, constants, MINUS_2_TO_32

/* Pairs 2i and 2i + 1 are residues modulo X^2 - zeta and X^2 + zeta. One word holds both factors. */
table .Lpair_factors
    .set .Lnode, 64
    .rept 64
    zeta .Lnode, 1, MINUS_2_TO_32
    .short .Lzeta, -.Lzeta
    .set .Lnode, .Lnode + 1
    .endr

/* The top half of `register` becomes its whole, reduced. r11 holds 1 / q. */
.macro reduce register
    mul \register, \register, r11
    smlatb \register, \register, r12, lr
.endm

/* One pair of the inner product of the vectors at r1 and r2, into r4. r10 holds its factor in `half`.
 * r4, r5 and r6 sum the terms in 1, X and X^2. */
.macro pair_product rank, half
    .set .Lterm, \rank - 1
    .rept \rank
    .if .Lterm
    ldr.w r7, [r1, #(512 * .Lterm)]
    ldr.w r8, [r2, #(512 * .Lterm)]
    .else
    ldr r7, [r1], #4
    ldr r8, [r2], #4
    .endif
    .if .Lterm == \rank - 1
    .ifc \half, b
    ldr r10, [r3], #4
    .endif
    smulbb r4, r7, r8
    smuadx r5, r7, r8
    smultt r6, r7, r8
    .else
    smlabb r4, r7, r8, r4
    smladx r5, r7, r8, r5
    smlatt r6, r7, r8, r6
    .endif
    .set .Lterm, .Lterm - 1
    .endr
    reduce r6
    smlat\half r4, r6, r10, r4
    reduce r4
    reduce r5
    pkhtb r4, r5, r4, asr #16
    str r4, [r0], #4
.endm

.macro define_dot rank
function mb_ntt16_dot_\rank
    push {r4-r11, lr}
    ldr.w r3, =.Lpair_factors
    constants
    load_constant r11, .Linverse
    add.w r9, r0, #512
.Lpairs\@:
    pair_product \rank, b
    pair_product \rank, t
    cmp.w r0, r9
    bne.w .Lpairs\@
    pop {r4-r11, pc}
end_function mb_ntt16_dot_\rank
.endm

define_dot 2
define_dot 3
define_dot 4
