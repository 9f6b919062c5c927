/* What Python calls. abi.py mirrors these types.
 *
 * A tracer executes one call for LANES traces at once. The first half of the lanes is one class of
 * the t-test, and the second half the other. */
#ifndef LEAK_API_H
#define LEAK_API_H

#include "../thumb/insn.h"

#define EXPORT __attribute__((visibility("default")))

enum { LANES = 64, HALF = LANES / 2, MAX_BANKS = 32, MAX_SITES = 1024 };
/* Samples that are added to the sums under one lock, and partners that are multiplied in one go. */
enum { CHUNK = 128, PAIR_BLOCK = 16, NOISE_WORDS = 1 << 18 };

typedef struct Tracer Tracer;

typedef enum { VALUE, REGISTER, OPERAND, RESULT, LOAD_BUS, STORE_BUS, MEMORY } Model;
/* What a word was computed from. FROM_PUBLIC replaces FROM_SHARE in what the user has declared public. FROM_STATE
 * comes from leak_mark, and lasts until the word meets a share or a mask. */
enum { FROM_SHARE = 1, FROM_MASK = 2, FROM_PUBLIC = 4, FROM_STATE = 8, FROM_CLOCK = 16 };
/* What the last run did to a word of RAM. */
enum { LOADED_FIRST = 1, STORED = 2, STORED_IN_PUBLIC = 4 };
typedef enum { SITE_BRANCH, SITE_ADDRESS, SITE_DIVISION, SITE_CONDITION, SITE_KINDS } SiteKind;
typedef enum { RUNNING, RETURNED, NEW_SITE, UNKNOWN_INSTRUCTION, WILD_ACCESS, WILD_JUMP, ENDLESS, NO_JOIN } Ending;

/* `contents` is what every trace starts from. It must outlive the tracer. Banks with the same one are aliases. */
typedef struct {
    const uint8_t *contents;
    uint32_t origin, size, writable;
} Bank;

/* What is known of a word of RAM. */
typedef struct {
    uint8_t taint, use;
    /* A bit for each byte: it still holds what the host wrote; and it was loaded while it did. */
    uint8_t dealt, dealt_was_read;
} Word;

/* One access to a register of the chip, for all lanes. False refuses it. */
typedef bool (*Peripheral)(uint32_t address, uint32_t bytes, bool writes, uint32_t *value);

typedef struct {
    uint32_t registers[REGISTERS];
    /* Samples are taken only inside calls of `traced_entry`. */
    uint32_t entry, traced_entry, zero_masks;
    uint64_t max_steps;
    /* No samples are taken inside calls of these. */
    const uint32_t *public_entries;
    uint32_t public_entry_count;
    /* The bytes of the public symbols, as uint8_t[count][LANES] in the order of memcmp. */
    uint32_t public_byte_count;
    const uint8_t *public_bytes;
    Peripheral peripheral;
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
    /* The deepest that any lane's stack went, and the first instruction at which FROM_STATE met a share. */
    uint32_t lowest_sp, state_met_share_at;
    int32_t returned[LANES];
} Outcome;

EXPORT bool leak_has_avx2(void);
EXPORT Tracer *leak_open(const Bank *banks, uint32_t count);
EXPORT void leak_close(Tracer *t);
/* Puts memory back to the banks' contents. */
EXPORT void leak_reset(Tracer *t);
/* `data` is uint8_t[LANES][bytes]. False unless the range is RAM. */
EXPORT bool leak_write(Tracer *t, uint32_t address, uint32_t bytes, const uint8_t *data, uint32_t taint);
/* Likewise, with an address for each byte. */
EXPORT bool leak_scatter(Tracer *t, const uint32_t *addresses, uint32_t bytes, const uint8_t *data, uint32_t taint);
EXPORT bool leak_read(Tracer *t, uint32_t address, uint32_t bytes, uint8_t *data);
/* These three take the addresses of words, and pass over any that is not RAM. */
EXPORT void leak_words(Tracer *t, const uint32_t *addresses, uint32_t count, Word *words);
EXPORT void leak_mark(Tracer *t, const uint32_t *addresses, uint32_t count);
/* Puts them back to their bank's contents. */
EXPORT void leak_restore(Tracer *t, const uint32_t *addresses, uint32_t count);
EXPORT void leak_add_site(Tracer *t, uint32_t address, uint32_t kind, uint32_t join);
EXPORT const Site *leak_sites(Tracer *t);
/* Writes where control may go next within the function, with 0 for leaving it, and returns how many. */
EXPORT uint32_t leak_successors(Tracer *t, uint32_t address, bool conditional, uint32_t next[2]);
/* How many of the following instructions this one makes conditional. */
EXPORT uint32_t leak_conditional_count(Tracer *t, uint32_t address);
/* Each lane draws its masks from its own seed, as the emulator's generator would. Memory stays as it is. */
EXPORT const Outcome *leak_run(Tracer *t, const Call *call, const uint64_t seeds[LANES], const Recording *recording);

/* Centres `traces` on `means`, float[2][stride]. Then adds the products of each sample i with those
 * after it, and their squares, to double[2 classes][2][pairs] from `starts[i]` to `starts[i + 1]`. */
EXPORT void leak_add_products(const Recording *recording, const float *means, const uint64_t *starts, uint64_t samples,
                              double *sums);

#endif
