/* Unicorn, loaded by path so that nothing links against it, and a direct view of its registers. */
#ifndef MB_ENGINE_H
#define MB_ENGINE_H

#include <stdbool.h>
#include <stdint.h>
#include <unicorn/unicorn.h>

/* The start of Unicorn 2.1.4's private CPUARMState. engine_open checks it against the public API. */
typedef struct {
    uint32_t r[16];
    uint8_t other_modes[456];
    uint32_t c; /* 0 or 1 */
    uint32_t v; /* bit 31 */
    uint32_t n; /* bit 31 */
    uint32_t z; /* set if this is zero */
    uint32_t q, ge;
    union {
        struct {
            uint32_t thumb, it_state;
        };
        uint64_t mode;
    };
} Cpu;

typedef struct {
    uc_engine *uc;
    Cpu *cpu;
    uint32_t *s; /* s0 to s31 */
} Engine;

#define UNICORN_FUNCTIONS(X) \
    X(open) \
    X(close) \
    X(ctl) \
    X(strerror) X(emu_start) X(emu_stop) X(hook_add) X(hook_del) X(mem_map_ptr) X(mmio_map) X(reg_read) X(reg_write)
#define DECLARE_POINTER(name) __typeof__(uc_##name) *name;
extern struct Unicorn {
    UNICORN_FUNCTIONS(DECLARE_POINTER)
    void *(*get_cpu)(uc_engine *, int);
} unicorn;

/* Both return NULL, or what went wrong. */
const char *engine_load(const char *library);
const char *engine_open(Engine *engine);

uint32_t engine_read(const Engine *engine, int reg);
void engine_write(const Engine *engine, int reg, uint32_t value);
void engine_forget_code(const Engine *engine, uint64_t start, uint64_t end);
bool condition_holds(const Cpu *cpu, unsigned cond);

/* Aborts when out of memory, which the worker's supervisor reports. */
void *allocate(size_t count, size_t size);

#endif
