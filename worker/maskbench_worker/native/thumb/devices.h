/* What the tracer and the prover, which both interpret instructions, know of the chip. */
#ifndef THUMB_DEVICES_H
#define THUMB_DEVICES_H

#include "insn.h"

#define DWT_CYCCNT 0xE0001004u
#define SYST_CSR 0xE000E010u
#define SYST_CVR 0xE000E018u

enum { FIRST_DEVICE = 0x40000000 };
enum { RNG_BASE = 0x50060800, RNG_CR = RNG_BASE, RNG_SR = RNG_BASE + 4, RNG_DR = RNG_BASE + 8 };
enum { RNG_ENABLED = 4, RNG_READY = 1, TICK_COUNTED = 1 << 16, TICK_BITS = 24 };
enum { SPECIAL_IPSR = 5, SPECIAL_PRIMASK = 16, SPECIAL_BASEPRI = 17, SPECIAL_FAULTMASK = 19 };

/* They have no floating-point arithmetic, exclusive monitor or event. Nothing interrupts. */
static inline bool can_interpret(const Insn *in) {
    if (in->op >= OP_BRANCH) return in->op != OP_LOAD_EXCLUSIVE && in->op != OP_STORE_EXCLUSIVE;
    return (in->op >= OP_MRS && in->op <= OP_IT) || (is_hint(in) && in->op != OP_HINT && in->op != OP_WFI);
}

#endif
