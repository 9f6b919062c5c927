/* What the user has declared public. Only a word that is unmasked can become so, which is one that all traces of
 * the fixed secret agree on. So a share stays a share, whatever function it passes through. */
#include <stdlib.h>

#include "tracer.h"

/* A bit for each that differs between the first `lanes`. */
static uint32_t varying_bits(const uint32_t *values, unsigned lanes) {
    uint32_t bits = 0;
    for (unsigned i = 0; i < lanes; i++) bits |= values[i] ^ values[0];
    return bits;
}

static int compare_bytes(const void *x, const void *y) { return memcmp(x, y, LANES); }

/* 255 for each byte of the word that equals one of the public symbols' in every lane. */
static uint32_t public_bytes_of(const Tracer *t, const uint32_t *values) {
    uint32_t masked = varying_bits(values, HALF), found = 0;
    for (unsigned at = 0; at < 32; at += 8) {
        uint8_t byte[LANES];
        if (masked >> at & 255) continue;
        EACH_LANE byte[i] = values[i] >> at;
        if (bsearch(byte, t->call->public_bytes, t->call->public_byte_count, LANES, compare_bytes)) found |= 255u << at;
    }
    return found;
}

static uint8_t published(uint8_t taint) { return (taint & ~FROM_SHARE) | FROM_PUBLIC; }

uint8_t declassified(Tracer *t, const uint32_t *values, uint8_t taint) {
    uint32_t public = taint & FROM_SHARE ? public_bytes_of(t, values) : 0;
    return public && !(varying_bits(values, LANES) & ~public) ? published(taint) : taint;
}

const uint32_t *without_public(Tracer *t, const uint32_t *values, uint8_t taint, unsigned side) {
    if (is_public(taint)) return t->registers[NONE];
    uint32_t public = taint & FROM_SHARE && t->call->public_byte_count ? public_bytes_of(t, values) : 0;
    if (!public) return values;
    EACH_LANE t->shown[side][i] = values[i] & ~public;
    return t->shown[side];
}

const uint32_t *secret_difference(Tracer *t, const uint32_t *x, const uint32_t *y) {
    EACH_LANE t->difference[i] = x[i] ^ y[i];
    uint32_t public = is_uniform(t->difference) ? 0 : public_bytes_of(t, t->difference);
    EACH_LANE t->difference[i] &= ~public;
    return t->difference;
}

/* One that is the same in every trace is left alone, as it shows nothing either way. */
static bool is_unmasked(const uint32_t *values) { return !varying_bits(values, HALF) && !is_uniform(values); }

static void publish(uint8_t *taint, const uint32_t *values) {
    if (*taint & FROM_SHARE && !varying_bits(values, HALF)) *taint = published(*taint);
}

void publish_results(Tracer *t) {
    for (unsigned number = 0; number < REGISTERS; number++) {
        bool is_callers = (number >= 4 && number <= 11) || number >= S0 + 16;
        if (!is_callers) publish(&t->taints.of[number], t->registers[number]);
    }
    for (unsigned latch = 0; latch < LATCHES; latch++)
        if (is_unmasked(t->latches[latch])) memset(t->latches[latch], 0, sizeof(Lanes));
    EACH_SPREAD_WORD(t, memory, index) {
        Word *known = &memory->known[index];
        if (known->use & STORED_IN_PUBLIC) publish(&known->taint, memory->words[index]);
        known->use &= ~STORED_IN_PUBLIC;
    }
}
