/* What Python calls. abi.py mirrors these types.
 *
 * A tracer executes one call for LANES traces at once. The first half of the lanes is one class of
 * the t-test, and the second half the other. */
#ifndef LEAK_API_H
#define LEAK_API_H

#include "../thumb/insn.h"

#define EXPORT __attribute__((visibility("default")))

enum { LANES = 64, HALF = LANES / 2, MAX_BANKS = 16, MAX_SITES = 1024 };
/* Samples that are added to the sums under one lock, and partners that are multiplied in one go. */
enum { CHUNK = 128, PAIR_BLOCK = 16, NOISE_WORDS = 1 << 18 };

typedef struct Tracer Tracer;

typedef enum { VALUE, REGISTER, OPERAND, RESULT, LOAD_BUS, STORE_BUS, MEMORY } Model;
/* What a word was computed from. */
enum { FROM_SHARE = 1, FROM_MASK = 2 };
/* Of a word of RAM alone: it still holds what the host wrote. */
enum { AS_DEALT = 4 };
typedef enum { SITE_BRANCH, SITE_ADDRESS, SITE_DIVISION, SITE_CONDITION, SITE_KINDS } SiteKind;
typedef enum { RUNNING, RETURNED, NEW_SITE, UNKNOWN_INSTRUCTION, WILD_ACCESS, WILD_JUMP, ENDLESS, NO_JOIN } Ending;

/* `contents` is what every trace starts from. It must outlive the tracer. */
typedef struct {
    const uint8_t *contents;
    uint32_t origin, size, writable;
} Bank;

typedef struct {
    uint32_t registers[REGISTERS];
    /* Samples are taken only inside calls of `traced_entry`. */
    uint32_t entry, traced_entry, zero_masks;
    uint64_t max_steps;
} Call;

/* Where a sample was taken. `part` is a register or a port, and `earlier` what wrote it before. */
typedef struct {
    uint32_t step, address, earlier;
    uint8_t model, part;
} __attribute__((packed)) Origin;

/* What becomes of the samples `first` to `first + count` of the chosen models. Any output may be NULL. */
typedef struct {
    uint64_t first, count;
    uint32_t models, used[2];
    /* Of the powers of x - 16 from the first: double[count][2 classes][powers], or with 0 uint32_t[count][2][4]. */
    uint32_t powers;
    void *sums;
    /* One for each CHUNK, shared by the threads that share `sums`. */
    uint8_t *locks;
    Origin *origins;
    /* The samples flagged in `wanted`, as float[LANES][stride]. */
    const uint8_t *wanted;
    float *traces;
    uint64_t stride;
    /* NOISE_WORDS + LANES Gaussian draws. */
    const float *noise;
    uint64_t noise_seed;
} Recording;

/* An instruction whose branch, address or duration differs between traces. */
typedef struct {
    /* Of each lane's values over one call. */
    uint64_t sum[LANES], hash[LANES];
    /* A branch's ways meet again at `join`, or with 0 where its function returns. */
    uint32_t address, kind, join, taint;
    /* The first instruction that worked on a share before the ways had met. */
    uint32_t share_at, executions;
} Site;

typedef struct {
    /* `steps` and `samples` count what is traced and aligned; `path` is a hash of its addresses. */
    uint64_t steps, samples, path, executed;
    /* `traced_taint` is what the words that traced instructions worked on were computed from. */
    uint32_t ending, pc, detail, traced_taint;
    int32_t returned[LANES];
} Outcome;

EXPORT bool leak_has_avx2(void);
EXPORT Tracer *leak_open(const Bank *banks, uint32_t count);
EXPORT void leak_close(Tracer *t);
/* Puts memory back to the banks' contents. */
EXPORT void leak_reset(Tracer *t);
/* `data` is uint8_t[LANES][bytes]. False unless the range is RAM. */
EXPORT bool leak_write(Tracer *t, uint32_t address, uint32_t bytes, const uint8_t *data, uint32_t taint);
EXPORT bool leak_read(Tracer *t, uint32_t address, uint32_t bytes, uint8_t *data);
/* For each word from `address` on, whether the last run loaded what leak_write had put there. */
EXPORT void leak_were_read(Tracer *t, uint32_t address, uint32_t words, bool *were_read);
EXPORT void leak_add_site(Tracer *t, uint32_t address, uint32_t kind, uint32_t join);
EXPORT const Site *leak_sites(Tracer *t);
/* Writes where control may go next within the function, with 0 for leaving it, and returns how many. */
EXPORT uint32_t leak_successors(Tracer *t, uint32_t address, bool conditional, uint32_t next[2]);
/* How many of the following instructions this one makes conditional. */
EXPORT uint32_t leak_conditional_count(Tracer *t, uint32_t address);
/* Each lane draws its masks from its own seed, as the emulator's generator would. */
EXPORT const Outcome *leak_run(Tracer *t, const Call *call, const uint64_t seeds[LANES], const Recording *recording);

/* Centres `traces` on `means`, float[2][stride]. Then adds the products of each sample i with those
 * after it, and their squares, to double[2 classes][2][pairs] from `starts[i]` to `starts[i + 1]`. */
EXPORT void leak_add_products(const Recording *recording, const float *means, const uint64_t *starts, uint64_t samples,
                              double *sums);

#endif
