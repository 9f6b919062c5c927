/* Keccak's chi on all 50 words, with each share's linear steps fused around the AND.
 * For the words w, a and b at x, x + 1 and x + 2 of a row, the result is w ^ (~a & b). That is
 * w ^ b ^ AND(a, b), so a share starts from w ^ (b & ~a) and none is ever negated.
 * pini.inc says what protects the shares.
 *
 * r0: state, r1: the output of the linear steps; both at one half of a row's first lane.
 * r2, on entry: the masks that have been collected. */
#include "collected.h"
#include "pini.inc"

#define END SLOT(0)
#define TO_NEXT SLOT(1)
#define MASKS SLOT(2)
#define LANE(x) (2 * MB_STRIDE * ((x) % 5))

.macro mix_own index, n, a, b, c
    ldr \a, [r1, #LANE(lane + 1) + 4 * \index]
    ldr \b, [r1, #LANE(lane + 2) + 4 * \index]
    ldr term, [r1, #LANE(lane) + 4 * \index]
    bic \c, \b, \a
    eor \c, \c, term
.endm

.macro store_word index, n, a, b, c
    str \c, [r0, #LANE(lane) + 4 * \index]
    wash_store_bus
.endm

function MB_PRIVATE(mb_keccak_chi)
    push_frame
    .if COLLECTED
    adds r2, r2, #4 * COLLECTED
    str r2, [sp, #MASKS]
    .endif
    addw r2, r0, #50 * MB_STRIDE
    movs r3, #MB_STRIDE
    str r2, [sp, #END]
    str r3, [sp, #TO_NEXT]
    start_kernel
    clear_shares NSHARES
.Lhalf_row:
    .set lane, 0
    .set .Lcollected, COLLECTED
    .rept 5
    each_share NSHARES, mix_own, reads_c=0
    cross_terms NSHARES
    each_share NSHARES, store_word, loads=0, sets=0
    .set lane, lane + 1
    .endr
    .if COLLECTED
    ldr term, [sp, #MASKS]
    adds term, term, #4 * COLLECTED
    str term, [sp, #MASKS]
    .endif
    /* One word on to the high halves, then nine on to the next row. */
    ldr term, [sp, #TO_NEXT]
    ldr mask, [sp, #END]
    add r0, r0, term
    add r1, r1, term
    rsb term, term, #10 * MB_STRIDE
    str term, [sp, #TO_NEXT]
    cmp r0, mask
    bne .Lhalf_row
    return_from_kernel NSHARES
end_function MB_PRIVATE(mb_keccak_chi)
