/* Flash wait states behind ST's ART accelerator: two LRU caches, a prefetcher and one read port.
 * Not validated against a board. */
#ifndef MB_FLASH_H
#define MB_FLASH_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_CACHE_LINES = 256 };

typedef struct {
    uint32_t wait_states, read_bytes, instruction_lines, data_lines, prefetch;
} FlashConfig;

typedef struct {
    uint32_t lines[MAX_CACHE_LINES]; /* most recently used first */
    uint32_t used;
} LineCache;

typedef struct {
    FlashConfig config;
    LineCache instructions, data;
    uint32_t current, prefetched; /* lines */
    uint64_t prefetched_at, free_at;
} Flash;

void flash_empty(Flash *flash);
/* Both return the cycles lost by an access that starts at `now`. */
unsigned flash_fetch(Flash *flash, uint32_t address, unsigned bytes, uint64_t now);
unsigned flash_load(Flash *flash, uint32_t address, unsigned bytes, uint64_t now);

#endif
