/* Makes, resets and frees a tracer. The last bank is flash, from which alone code runs. */
#include <stdlib.h>

#include "tracer.h"

#ifdef __x86_64__
#include <cpuid.h>

/* It must run where the rest of this build cannot. */
__attribute__((target("no-avx,no-bmi,no-bmi2"))) bool leak_has_avx2(void) {
    const unsigned features = bit_OSXSAVE | bit_FMA | bit_MOVBE, extended = bit_AVX2 | bit_BMI | bit_BMI2,
                   saved_state = 6;
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & features) != features) return false;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & saved_state) == saved_state && __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & extended) == extended;
}
#else
bool leak_has_avx2(void) { return false; }
#endif

static const Memory *with_contents(const Tracer *t, const uint8_t *contents) {
    for (const Memory *memory = t->memories; memory < t->memories + t->memory_count; memory++)
        if (memory->bank.contents == contents) return memory;
    return NULL;
}

Tracer *leak_open(const Bank *banks, uint32_t count) {
    Tracer *t = count && count <= MAX_BANKS ? aligned_alloc(_Alignof(Tracer), sizeof *t) : NULL;
    if (!t) return NULL;
    memset(t, 0, offsetof(Tracer, sites));
    bool complete = (t->code = calloc(banks[count - 1].size / 2, sizeof *t->code));
    for (; t->memory_count < count; t->memory_count++) {
        Memory *memory = &t->memories[t->memory_count];
        const Memory *original = with_contents(t, banks[t->memory_count].contents);
        if (original) *memory = *original, memory->is_alias = true;
        memory->bank = banks[t->memory_count];
        if (original || !memory->bank.writable) continue;
        size_t words = memory->bank.size / 4;
        memory->words = aligned_alloc(_Alignof(Lanes), words * sizeof(Lanes));
        memory->writers = calloc(words, sizeof *memory->writers), memory->known = calloc(words, sizeof *memory->known);
        memory->page_is_spread = calloc(pages_of(&memory->bank), 1);
        complete &= memory->words && memory->writers && memory->known && memory->page_is_spread;
    }
    return complete ? t : (leak_close(t), NULL);
}

void leak_reset(Tracer *t) {
    for (Memory *memory = t->memories; memory < t->memories + t->memory_count; memory++)
        if (memory->words) memset(memory->page_is_spread, 0, pages_of(&memory->bank));
}

void leak_close(Tracer *t) {
    for (Memory *memory = t->memories; memory < t->memories + t->memory_count; memory++)
        if (!memory->is_alias)
            free(memory->words), free(memory->writers), free(memory->known), free(memory->page_is_spread);
    free(t->code), free(t);
}
