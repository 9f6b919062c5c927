#include "engine.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { TRANSLATION_BUFFER_BYTES = 64 << 20, SEARCH_WORDS = 16384 };
/* Unicorn never gives its CPU an index. */
enum { ONLY_CPU = -1 };

struct Unicorn unicorn;

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) abort();
    return memory;
}

const char *engine_load(const char *library) {
    void *handle = dlopen(library, RTLD_NOW);
    if (!handle) return dlerror();
#define RESOLVE(name) \
    if (!(unicorn.name = (__typeof__(unicorn.name))dlsym(handle, "uc_" #name))) return dlerror();
    UNICORN_FUNCTIONS(RESOLVE)
    unicorn.get_cpu = (__typeof__(unicorn.get_cpu))dlsym(handle, "qemu_get_cpu_arm");
    return unicorn.get_cpu ? NULL : dlerror();
}

uint32_t engine_read(const Engine *engine, int reg) {
    uint32_t value = 0;
    unicorn.reg_read(engine->uc, reg, &value);
    return value;
}

void engine_write(const Engine *engine, int reg, uint32_t value) { unicorn.reg_write(engine->uc, reg, &value); }

void engine_forget_code(const Engine *engine, uint64_t start, uint64_t end) {
    unicorn.ctl(engine->uc, UC_CTL_WRITE(UC_CTL_TB_REMOVE_CACHE, 2), start, end);
}

/* Finds a register file by writing a marker to two of its registers. */
static uint32_t *find_registers(const Engine *engine, int first, unsigned last) {
    const uint32_t marker = 0x6D61736B;
    engine_write(engine, first, marker);
    engine_write(engine, first + last, ~marker);
    uint32_t *word = unicorn.get_cpu(engine->uc, ONLY_CPU), *found = NULL;
    for (uint32_t *end = word + SEARCH_WORDS; !found && word < end; word++)
        if (word[0] == marker && word[last] == ~marker) found = word;
    engine_write(engine, first, 0);
    engine_write(engine, first + last, 0);
    return found;
}

static bool layout_matches(const Engine *engine) {
    const uint32_t thumb = 1u << 24, n_and_c = 0xAu << 28, it_state_0x0c = 3u << 10;
    const Cpu *cpu = engine->cpu;
    engine_write(engine, UC_ARM_REG_XPSR, thumb | n_and_c | it_state_0x0c);
    bool matches = cpu->n >> 31 && cpu->z && cpu->c == 1 && !(cpu->v >> 31) && cpu->it_state == 0x0C;
    engine_write(engine, UC_ARM_REG_XPSR, thumb);
    return matches && !cpu->c && !cpu->it_state;
}

const char *engine_open(Engine *engine) {
    /* UC_MODE_MCLASS would force a Cortex-M33. */
    uc_err error = unicorn.open(UC_ARCH_ARM, UC_MODE_THUMB, &engine->uc);
    if (!error) error = unicorn.ctl(engine->uc, UC_CTL_WRITE(UC_CTL_CPU_MODEL, 1), UC_CPU_ARM_CORTEX_M4);
    if (!error) error = unicorn.ctl(engine->uc, UC_CTL_WRITE(UC_CTL_TCG_BUFFER_SIZE, 1), TRANSLATION_BUFFER_BYTES);
    if (!error) error = unicorn.ctl(engine->uc, UC_CTL_WRITE(UC_CTL_TLB_TYPE, 1), UC_TLB_VIRTUAL);
    /* With a list of exits, and that empty, no address ends a run by accident. */
    if (!error) error = unicorn.ctl(engine->uc, UC_CTL_WRITE(UC_CTL_UC_USE_EXITS, 1), 1);
    if (error) return unicorn.strerror(error);
    engine->cpu = (Cpu *)find_registers(engine, UC_ARM_REG_R0, 12);
    engine->s = find_registers(engine, UC_ARM_REG_S0, 31);
    return engine->cpu && engine->s && layout_matches(engine) ? NULL : "this is not the Unicorn it was built for";
}

bool condition_holds(const Cpu *cpu, unsigned cond) {
    bool z = !cpu->z, n = cpu->n >> 31, v = cpu->v >> 31, c = cpu->c;
    const bool holds[7] = {z, c, n, v, c && !z, n == v, n == v && !z};
    return cond >= 14 || holds[cond >> 1] != (cond & 1);
}
