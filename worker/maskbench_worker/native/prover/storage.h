/* Memory that lives as long as its prover. When there is no more, the entry point ends with OUT_OF_MEMORY. */
#ifndef PROVER_STORAGE_H
#define PROVER_STORAGE_H

#include <stddef.h>
#include <string.h>

#include "api.h"

void reserve(Prover *p, AnyList *list, uint64_t count, size_t size);
void release_all(Prover *p);

#define RESERVE(p, list, wanted) \
    ((uint64_t)(wanted) > (list).room ? reserve(p, (AnyList *)&(list), wanted, sizeof *(list).at) : (void)0)
/* Gives the item's number. The item must not lie in the list. */
#define PUSH(p, list, ...) \
    (RESERVE(p, list, (list).count + 1ull), (list).at[(list).count] = (__VA_ARGS__), (list).count++)
/* Makes it a list of so many zeros. */
#define ZEROS(p, list, wanted) \
    (RESERVE(p, list, (uint64_t)(wanted) + 1), (list).count = (wanted), \
     memset((list).at, 0, (list).count * sizeof *(list).at))
#define EACH(item, list) for (__typeof__(&*(list).at) item = (list).at; item < (list).at + (list).count; item++)

/* Numbers distinct strings of words from 0, in the order in which they are first seen. */
typedef struct {
    Numbers contents, ends, slots;
} Shapes;

uint32_t shape_number(Prover *p, Shapes *shapes, const uint32_t *words, uint32_t count);

/* Disjoint sets, each named by its least member. */
void start_sets(Prover *p, Numbers *sets, uint32_t count);
uint32_t set_of(Numbers *sets, uint32_t member);
void unite(Numbers *sets, uint32_t one, uint32_t other);

/* SplitMix64, as in the emulator's generator. */
static inline uint64_t mix(uint64_t state) {
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9u;
    state = (state ^ state >> 27) * 0x94D049BB133111EBu;
    return state ^ state >> 31;
}
#define MIX_STEP 0x9E3779B97F4A7C15u

#endif
