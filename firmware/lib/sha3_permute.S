/* Keccak-f[1600] without masks, for public data and for the unmasked KEMs.
 *
 * A lane is two words, its even bits and its odd bits, so a rotation of 64 bits is two of 32.
 * Rotations are lazy: a word is stored without the rotation that rho owes it, its "lag", and every
 * instruction that reads it makes up for that in the barrel shifter. Rounds alternate between two
 * copies of the state on the stack, which frees all 14 registers:
 *   r0-r4       half a row of five lanes
 *   r5          scratch
 *   r6-r12, lr  theta's words for columns 0, 2, 3 and 4. Column 1's are on the stack.
 * Every instruction of a round is 32 bits wide, so that none straddles a fetch. */
#include "maskbench.inc"

#define EVEN 0
#define ODD 1

#define PING 0
#define PONG 200
#define THETA_1 400
#define NEXT_CONSTANT 408
#define FRAME 416 /* the state's address lies just above it */

#define THETA_0_EVEN r6
#define THETA_0_ODD r7
#define THETA_2_EVEN r8
#define THETA_2_ODD r9
#define THETA_3_EVEN r10
#define THETA_3_ODD r11
#define THETA_4_EVEN r12
#define THETA_4_ODD lr

#define WORD(x, y, half) (40 * (y) + 8 * (x) + 4 * (half))

.macro rho_in_row row, x, y, at0, at1, at2, at3, at4
    .if (\y) == \row
    .set .Lrho, ((\at0 + (\at1 << 6) + (\at2 << 12) + (\at3 << 18) + (\at4 << 24)) >> (6 * (\x))) & 63
    .endif
.endm

/* Sets .Lrho to the rotation of the lane that pi moves to (x, y), and `lag` to that of one half. */
.macro find_lag lag, x, y, half
    rho_in_row 0, \x, \y,  0, 44, 43, 21, 14
    rho_in_row 1, \x, \y, 28, 20,  3, 45, 61
    rho_in_row 2, \x, \y,  1,  6, 25,  8, 18
    rho_in_row 3, \x, \y, 27, 36, 10, 15, 56
    rho_in_row 4, \x, \y, 62, 55, 39, 41,  2
    .set \lag, (.Lrho + 1 - (\half)) / 2
.endm

/* target = left `operation` (right rotated left). */
.macro rotated operation, target, left, right, by
    .if (\by) & 31
    \operation\().w \target, \left, \right, ror #((-(\by)) & 31)
    .else
    \operation\().w \target, \left, \right
    .endif
.endm

.macro rotate_left register, by
    .if (\by) & 31
    ror.w \register, \register, #((-(\by)) & 31)
    .endif
.endm

/* Half the parity of column x. An even half has no lag, and an odd one that of row 0.
 * `spill` is stored at `slot` straight after the loads, where a store costs nothing. */
.macro parity target, from, x, half, spill, slot
    ldr.w \target, [sp, #(\from + WORD(\x, 0, \half))]
    .irp y, 1, 2, 3, 4
    ldr.w r\y, [sp, #(\from + WORD(\x, \y, \half))]
    .endr
    .ifnb \spill
    str.w \spill, [sp, #\slot]
    .endif
    find_lag .Lfirst, \x, 0, \half
    .irp y, 1, 2, 3, 4
    find_lag .Llag, \x, \y, \half
    rotated eor, \target, \target, r\y, (.Llag-.Lfirst)
    .endr
    .if \half == EVEN
    rotate_left \target, .Lfirst
    .endif
.endm

/* Half of theta's lane for column x, from an even and an odd half of its neighbours' parities. */
.macro theta_word target, x, half, even, odd
    find_lag .Llag, ((\x+1+3*\half)%5), 0, ODD
    rotated eor, \target, \even, \odd, (.Llag+1-\half)
.endm

/* Each parity serves two words, in one chain, and is overwritten by the second. */
.macro theta from
    parity THETA_4_ODD, \from, 0, EVEN
    parity THETA_3_ODD, \from, 2, ODD
    theta_word r5, 1, EVEN, THETA_4_ODD, THETA_3_ODD
    parity THETA_0_EVEN, \from, 4, EVEN, r5, (THETA_1+4*EVEN)
    theta_word THETA_3_ODD, 3, ODD, THETA_0_EVEN, THETA_3_ODD
    parity THETA_2_ODD, \from, 1, ODD
    theta_word THETA_0_EVEN, 0, EVEN, THETA_0_EVEN, THETA_2_ODD
    parity THETA_4_EVEN, \from, 3, EVEN
    theta_word THETA_2_ODD, 2, ODD, THETA_4_EVEN, THETA_2_ODD
    parity r0, \from, 0, ODD
    theta_word THETA_4_EVEN, 4, EVEN, THETA_4_EVEN, r0
    parity THETA_3_EVEN, \from, 2, EVEN
    theta_word r5, 1, ODD, THETA_3_EVEN, r0
    parity THETA_0_ODD, \from, 4, ODD, r5, (THETA_1+4*ODD)
    theta_word THETA_3_EVEN, 3, EVEN, THETA_3_EVEN, THETA_0_ODD
    parity THETA_2_EVEN, \from, 1, EVEN
    theta_word THETA_0_ODD, 0, ODD, THETA_2_EVEN, THETA_0_ODD
    parity r0, \from, 3, ODD
    theta_word THETA_2_EVEN, 2, EVEN, THETA_2_EVEN, r0
    theta_word THETA_4_ODD, 4, ODD, THETA_4_ODD, r0
.endm

/* Sets .Lcolumn and .Lhalf to the word of row x that rho and pi move to (x, y, half). */
.macro find_source x, y, half
    find_lag .Llag, \x, \y, \half
    .set .Lcolumn, (\x + 3 * \y) % 5
    .set .Lhalf, \half ^ (.Lrho & 1)
.endm

.macro add_theta_if column, x, even, odd
    .if .Lcolumn == \column
    find_lag .Llag, .Lcolumn, \x, .Lhalf
    .if .Lhalf == EVEN
    rotated eor, r\x, \even, r\x, .Llag
    .else
    rotated eor, r\x, \odd, r\x, .Llag
    .endif
    .endif
.endm

/* target = a ^ (~b & c), with the lag of a. The operands are positions in the row. */
.macro chi target, y, half, a, b, c
    find_lag .La, \a, \y, \half
    find_lag .Lb, \b, \y, \half
    find_lag .Lc, \c, \y, \half
    rotated bic, r5, r\c, r\b, (.Lb-.Lc)
    rotated eor, \target, r\a, r5, (.Lc-.La)
.endm

/* Half a row through theta, rho, pi and chi. Its last word stays in r5, to be stored at
 * .Lpending after the next loads, where a store costs nothing. */
.macro half_row from, to, y, half
    .irp x, 0, 1, 2, 3, 4
    find_source \x, \y, \half
    ldr.w r\x, [sp, #(\from + WORD(.Lcolumn, \x, .Lhalf))]
    .if .Lcolumn == 1
    .set .Lspilled, THETA_1 + 4 * .Lhalf
    .endif
    .endr
    .if .Lpending >= 0
    str.w r5, [sp, #.Lpending]
    .else
    ldr.w r5, [sp, #.Lspilled]
    .endif
    .irp x, 0, 1, 2, 3, 4
    find_source \x, \y, \half
    add_theta_if 0, \x, THETA_0_EVEN, THETA_0_ODD
    add_theta_if 2, \x, THETA_2_EVEN, THETA_2_ODD
    add_theta_if 3, \x, THETA_3_EVEN, THETA_3_ODD
    add_theta_if 4, \x, THETA_4_EVEN, THETA_4_ODD
    .endr
    .if .Lpending >= 0
    ldr.w r5, [sp, #.Lspilled]
    .endif
    .if \y == 0
    fetch_round_constant \half
    .endif
    .irp x, 0, 1, 2, 3, 4
    find_source \x, \y, \half
    add_theta_if 1, \x, r5, r5
    .endr
    chi r5, \y, \half, 1, 2, 3
    str.w r5, [sp, #(\to + WORD(1, \y, \half))]
    chi r5, \y, \half, 2, 3, 4
    str.w r5, [sp, #(\to + WORD(2, \y, \half))]
    chi r5, \y, \half, 3, 4, 0
    str.w r5, [sp, #(\to + WORD(3, \y, \half))]
    chi r5, \y, \half, 4, 0, 1
    str.w r5, [sp, #(\to + WORD(4, \y, \half))]
    chi r5, \y, \half, 0, 1, 2
    .if \y == 0
    eor.w r5, r5, THETA_4_EVEN
    .endif
    .set .Lpending, \to + WORD(0, \y, \half)
.endm

/* Row 0 comes last, when two of theta's registers are free for iota's pointer and constant. */
.macro fetch_round_constant half
    .if \half == EVEN
    ldr.w THETA_0_EVEN, [sp, #NEXT_CONSTANT]
    ldr.w THETA_4_EVEN, [THETA_0_EVEN]
    .else
    ldr.w THETA_4_EVEN, [THETA_0_EVEN, #4]
    .endif
.endm

.macro round from, to
    theta \from
    .set .Lpending, -1
    .irp y, 4, 3, 2, 1, 0
    half_row \from, \to, \y, EVEN
    half_row \from, \to, \y, ODD
    .endr
    add.w THETA_0_EVEN, THETA_0_EVEN, #8
    str.w r5, [sp, #.Lpending]
    str.w THETA_0_EVEN, [sp, #NEXT_CONSTANT]
.endm

.macro move_lane direction, x, y, even, odd
    find_lag .Llag, \x, \y, EVEN
    rotate_left \even, (\direction*.Llag)
    find_lag .Llag, \x, \y, ODD
    rotate_left \odd, (\direction*.Llag)
.endm

/* Copies the state from r0 to r1, giving every word its lag (-1) or taking it away (1). */
.macro move_state direction
    .irp y, 0, 1, 2, 3, 4
    ldm r0!, {r2-r11}
    move_lane \direction, 0, \y, r2, r3
    move_lane \direction, 1, \y, r4, r5
    move_lane \direction, 2, \y, r6, r7
    move_lane \direction, 3, \y, r8, r9
    move_lane \direction, 4, \y, r10, r11
    stm r1!, {r2-r11}
    .endr
.endm

/* void mb_sha3_permute(uint32_t state[50]) */
function mb_sha3_permute
    push {r0, r4-r11, lr}
    sub sp, #FRAME
    adr.w r1, .Lround_constants
    str r1, [sp, #NEXT_CONSTANT]
    mov r1, sp
    move_state -1
    b.w .Ltwo_rounds

/* From the LFSR of FIPS 202 Algorithm 5: its j-th output in a round is bit 2^j - 1 of the lane. */
    .balign 4
.Lround_constants:
    .set .Llfsr, 1
    .rept 24
    .set .Lodd, 0
    .irp j, 0, 1, 2, 3, 4, 5, 6
    .if \j == 0
    .set .Leven, .Llfsr & 1
    .else
    .set .Lodd, .Lodd | ((.Llfsr & 1) << (((1 << \j) - 1) / 2))
    .endif
    .set .Llfsr, (.Llfsr << 1) ^ ((.Llfsr >> 7) * 0x171)
    .endr
    .word .Leven, .Lodd
    .endr

.Ltwo_rounds:
    round PING, PONG
    round PONG, PING
    adr.w r0, .Ltwo_rounds /* the end of the constants */
    cmp.w r0, THETA_0_EVEN
    bne.w .Ltwo_rounds

    mov r0, sp
    ldr r1, [sp, #FRAME]
    move_state 1
    add sp, #FRAME
    pop {r0, r4-r11, pc}
end_function mb_sha3_permute
