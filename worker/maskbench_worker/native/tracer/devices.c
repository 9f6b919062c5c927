/* What is neither memory nor a core register. The generator is always ready, and the host models the chip. */
#include "tracer.h"

static uint32_t ask_host(Tracer *t, uint32_t address, unsigned bytes, bool writes, uint32_t value) {
    Peripheral serve = address >= FIRST_DEVICE ? t->call->peripheral : NULL;
    if (!t->outcome.ending && !(serve && serve(address, bytes, writes, &value))) stop(t, WILD_ACCESS, address);
    return value;
}

/* There are no cycles here, so the counters count instructions. */
uint32_t load_from_device(Tracer *t, uint32_t address, uint8_t *taint) {
    switch (address) {
    case RNG_CR: return RNG_ENABLED;
    case RNG_SR: return RNG_READY;
    case DWT_CYCCNT: return *taint |= FROM_CLOCK, t->outcome.executed;
    case SYST_CVR: return *taint |= FROM_CLOCK, -t->outcome.executed & low_mask(TICK_BITS);
    case SYST_CSR: return *taint |= FROM_CLOCK, ask_host(t, address, 4, false, 0) | TICK_COUNTED;
    default: return ask_host(t, address, 4, false, 0);
    }
}

/* The chip is one for all lanes, and keeps the first one's datum. */
void store_to_device(Tracer *t, const uint32_t *addresses, uint32_t offset, unsigned bytes, const uint32_t *data) {
    unsigned lane = 0;
    while (lane < LANES && t->masked && !t->active[lane]) lane++;
    if (lane == LANES) return;
    uint32_t address = addresses[lane] + offset;
    for (unsigned other = lane; other < LANES; other++)
        if ((!t->masked || t->active[other]) && addresses[other] != addresses[lane]) stop(t, WILD_ACCESS, address);
    if (address != RNG_CR && address != RNG_SR) ask_host(t, address, bytes, true, data[lane]);
}

static void fill(Tracer *t, uint32_t *to, uint32_t value) {
    Lanes values;
    EACH_LANE values[i] = value;
    assign(t, to, values);
}

void access_special_register(Tracer *t, const Insn *in) {
    uint32_t *primask = t->interrupt_masks[0], *basepri = t->interrupt_masks[1], *faultmask = t->interrupt_masks[2];
    if (in->op == OP_CPS) {
        if (in->mask & 2) fill(t, primask, in->imm);
        if (in->mask & 1) fill(t, faultmask, in->imm);
        return;
    }
    uint32_t *special = in->imm == SPECIAL_PRIMASK     ? primask
                        : in->imm == SPECIAL_BASEPRI   ? basepri
                        : in->imm == SPECIAL_FAULTMASK ? faultmask
                                                       : NULL;
    if (in->op == OP_MRS && in->imm == SPECIAL_IPSR) special = t->registers[NONE];
    if (!special) return stop(t, UNKNOWN_INSTRUCTION, 0);
    if (in->op == OP_MRS) return write_register(t, in->d, special, 0);
    Lanes values;
    EACH_LANE values[i] = t->registers[in->n][i] & (special == basepri ? 255 : 1);
    assign(t, special, values);
}
