/* Transposes 32 values eight bit positions at a time, so the cost follows the width of the data.
 *
 * Byte g of values i, i + 8, i + 16 and i + 24 goes into row i. The eight rows then hold four
 * 8x8 bit matrices side by side, and transposing those in place leaves slice 8g + i in row i.
 *
 * Each share is finished before the next begins, and `next_share` washes the registers, the ALU and
 * both buses in between, so these serve hardened variants too.
 *
 * r0 target, r1 source, r2 bits still to do, r3, r12 and lr scratch, r4-r11 rows 0 to 7.
 * The arguments stay at the bottom of the frame, and are advanced there for each share. */
#include "maskbench.inc"

/* Exchanges the bits of `low` under mask << by with the bits of `high` under mask. */
.macro exchange low, high, by, mask
    eor r3, \high, \low, lsr #\by
    and r3, r3, #\mask
    eor \high, \high, r3
    eor \low, \low, r3, lsl #\by
.endm

.macro transpose_rows
    exchange r4, r8, 4, 0x0f0f0f0f
    exchange r5, r9, 4, 0x0f0f0f0f
    exchange r6, r10, 4, 0x0f0f0f0f
    exchange r7, r11, 4, 0x0f0f0f0f
    exchange r4, r6, 2, 0x33333333
    exchange r5, r7, 2, 0x33333333
    exchange r8, r10, 2, 0x33333333
    exchange r9, r11, 2, 0x33333333
    exchange r4, r5, 1, 0x55555555
    exchange r6, r7, 1, 0x55555555
    exchange r8, r9, 1, 0x55555555
    exchange r10, r11, 1, 0x55555555
.endm

/* Expands `step register, index` for each row. */
.macro each_row step
    .set row, 0
    .irp register, r4, r5, r6, r7, r8, r9, r10, r11
    \step \register, row
    .set row, row + 1
    .endr
.endm

/* Moves on to the next share at `again`, or returns after the last. */
.macro next_share again
    .irp register, r4, r5, r6, r7, r8, r9, r10, r11, r12, lr
    mov \register, r2
    .endr
    ldm sp, {r0-r3}
    adds r0, r0, #4
    adds r1, r1, #4
    subs r3, r3, #1
    stm sp, {r0-r3}
    bne \again
    add sp, sp, #16
    pop {r4-r11, pc}
.endm

.macro gather_bytes register, index
    ldrb.w \register, [r1, #MB_STRIDE * \index]
    ldrb.w r3, [r1, #MB_STRIDE * (\index + 8)]
    ldrb.w r12, [r1, #MB_STRIDE * (\index + 16)]
    ldrb.w lr, [r1, #MB_STRIDE * (\index + 24)]
    orr \register, \register, r3, lsl #8
    orr \register, \register, r12, lsl #16
    orr \register, \register, lr, lsl #24
.endm

.macro store_slice register, index
    str.w \register, [r0, #MB_STRIDE * \index]
.endm

.macro store_slice_if_wanted register, index
    .if \index < 7
    store_slice \register, \index
    cmp r2, #\index + 1
    beq .Lsliced
    .endif
.endm

function mb_slice_block
    push {r0-r11, lr}
.Lslice_byte:
    each_row gather_bytes
    transpose_rows
    cmp r2, #8
    bhs .Lslice_whole_byte
    each_row store_slice_if_wanted
.Lslice_whole_byte:
    each_row store_slice
    add r0, r0, #8 * MB_STRIDE
    adds r1, r1, #1
    subs r2, r2, #8
    bne .Lslice_byte
.Lsliced:
    next_share .Lslice_byte
end_function mb_slice_block

.macro load_slice register, index
    ldr.w \register, [r1, #MB_STRIDE * \index]
.endm

.macro clear_row register, index
    mov.w \register, #0
.endm

.macro load_slice_if_present register, index
    .if \index < 7
    load_slice \register, \index
    cmp r2, #\index + 1
    beq .Lloaded
    .endif
.endm

/* The lowest byte is stored as a whole word, which clears the bytes above it. */
.macro scatter_words register, index
    .irp byte, 0, 1, 2, 3
    ubfx r3, \register, #8 * \byte, #8
    str.w r3, [r0, #MB_STRIDE * (\index + 8 * \byte)]
    .endr
.endm

.macro scatter_bytes register, index
    strb.w \register, [r0, #MB_STRIDE * \index]
    .irp byte, 1, 2, 3
    lsr.w r3, \register, #8 * \byte
    strb.w r3, [r0, #MB_STRIDE * (\index + 8 * \byte)]
    .endr
.endm

function mb_unslice_block
    push {r0-r11, lr}
.Lunslice_byte:
    cmp r2, #8
    bhs .Lunslice_whole_byte
    each_row clear_row
    each_row load_slice_if_present
.Lunslice_whole_byte:
    each_row load_slice
.Lloaded:
    transpose_rows
    tst r0, #3
    bne .Lhigher_byte
    each_row scatter_words
    b .Lscattered
.Lhigher_byte:
    each_row scatter_bytes
.Lscattered:
    adds r0, r0, #1
    add r1, r1, #8 * MB_STRIDE
    subs r2, r2, #8
    bgt .Lunslice_byte
    next_share .Lunslice_byte
end_function mb_unslice_block
