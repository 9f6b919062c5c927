#include "flash.h"

#include <string.h>

static const uint32_t NO_LINE = UINT32_MAX;

void flash_empty(Flash *flash) { *flash = (Flash){.config = flash->config, .current = NO_LINE, .prefetched = NO_LINE}; }

static uint32_t position(const LineCache *cache, uint32_t line) {
    uint32_t at = 0;
    while (at < cache->used && cache->lines[at] != line) at++;
    return at;
}

/* Whether the line was cached. Afterwards it is. */
static bool touch(LineCache *cache, uint32_t capacity, uint32_t line) {
    if (!capacity) return false;
    uint32_t at = position(cache, line);
    bool hit = at < cache->used;
    if (!hit && cache->used < capacity) cache->used++;
    memmove(cache->lines + 1, cache->lines, (hit ? at : cache->used - 1) * sizeof line);
    cache->lines[0] = line;
    return hit;
}

/* Queues a read behind the one under way, and returns when it delivers. */
static uint64_t read_line(Flash *flash, uint64_t now) {
    uint64_t ready = (now > flash->free_at ? now : flash->free_at) + flash->config.wait_states;
    flash->free_at = ready + 1;
    return ready;
}

static uint64_t enter_line(Flash *flash, uint32_t line, uint64_t now) {
    bool cached = touch(&flash->instructions, flash->config.instruction_lines, line);
    if (!cached && line != flash->prefetched) now = read_line(flash, now);
    else if (!cached && flash->prefetched_at > now) now = flash->prefetched_at;
    flash->current = line;
    if (flash->config.prefetch && flash->prefetched != line + 1 &&
        position(&flash->instructions, line + 1) == flash->instructions.used) {
        flash->prefetched = line + 1;
        flash->prefetched_at = read_line(flash, now);
    }
    return now;
}

unsigned flash_fetch(Flash *flash, uint32_t address, unsigned bytes, uint64_t now) {
    uint32_t width = flash->config.read_bytes;
    uint64_t ready = now;
    for (uint32_t line = address / width; line <= (address + bytes - 1) / width; line++)
        if (line != flash->current) ready = enter_line(flash, line, ready);
    return ready - now;
}

unsigned flash_load(Flash *flash, uint32_t address, unsigned bytes, uint64_t now) {
    uint32_t width = flash->config.read_bytes;
    uint64_t ready = now;
    for (uint32_t line = address / width; line <= (address + bytes - 1) / width; line++)
        if (!touch(&flash->data, flash->config.data_lines, line)) ready = read_line(flash, ready);
    return ready - now;
}
