#include <stdlib.h>
#include <string.h>

#include "machine.h"

static bool fetch_halfword(const Machine *m, uint32_t address, uint16_t *halfword) {
    const Region *region = region_at(m, address);
    if (!region || !region->executable) return false;
    memcpy(halfword, region->host + (address - region->origin), 2);
    return true;
}

bool fetch_insn(const Machine *m, uint32_t address, uint8_t it_state, Insn *insn) {
    uint16_t first, second = 0;
    if (!fetch_halfword(m, address, &first) || (is_wide(first) && !fetch_halfword(m, address + 2, &second)))
        return false;
    *insn = thumb_decode(address, first, second);
    thumb_apply_it_state(insn, it_state);
    return true;
}

static uint32_t function_at(const Machine *m, uint32_t address) {
    uint32_t low = 0, high = m->function_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (m->function_bounds[2 * middle] <= address) low = middle + 1;
        else high = middle;
    }
    return low && address < m->function_bounds[2 * low - 1] ? m->function_bounds[2 * low - 2] : 0;
}

static bool is_notable(const Machine *m, const Block *block) {
    return block->idles || block->start >= HOST_RETURN || block->start == m->prng || window_notes(m, block->start);
}

void block_renote(Machine *m, uint32_t address) {
    for (Block *block = m->blocks[bucket_of(address)]; block; block = block->next)
        block->notable = is_notable(m, block);
}

Block *block_create(Machine *m, uint32_t start, uint32_t size) {
    const Region *region = region_at(m, start);
    Block *block = allocate(1, sizeof *block);
    *block = (Block){.start = start, .size = size, .mode = m->engine.cpu->mode};
    block->insns = allocate(size / 2, sizeof(Insn));
    uint8_t it_state = m->engine.cpu->it_state;
    for (uint32_t offset = 0; offset < size; block->count++) {
        Insn *insn = &block->insns[block->count];
        if (!fetch_insn(m, start + offset, it_state, insn)) break;
        it_state = insn->op == OP_IT ? insn->imm : advance_it_state(it_state);
        block->uses_fpu |= insn->uses_fpu;
        block->may_switch_stacks |= may_switch_stacks(insn);
        block->calls = insn->op == OP_CALL;
        block->indirect = insn->indirect;
        offset += insn->size;
    }
    if (!block->count) {
        block_free(block);
        return NULL;
    }

    block->costs = allocate(block->count, sizeof(InstructionCost));
    for (uint32_t k = 0; k < block->count; k++) block->costs[k].address = block->insns[k].address;
    block->slice = slice_compile(block->insns, block->count, &m->engine);
    block->function = function_at(m, start);
    block->idles = is_idle_loop(m, start);
    block->in_ram = region->kind == REGION_RAM;
    if (block->in_ram && mb_memory(m, start, size))
        block->code = memcpy(allocate(size, 1), mb_memory(m, start, size), size);
    block->notable = is_notable(m, block);
    block->next = m->blocks[bucket_of(start)];
    return m->blocks[bucket_of(start)] = block;
}

void block_settle(Block *block) {
    for (Path *path = block->paths; path; path = path->next) path_settle(block, path);
}

void block_free(Block *block) {
    for (Path *path = block->paths, *next; path; path = next) {
        next = path->next;
        free(path);
    }
    slice_free(&block->slice);
    free(block->insns);
    free(block->costs);
    free(block->code);
    free(block);
}

void mb_set_functions(Machine *m, const uint32_t *bounds, uint32_t count) {
    free(m->function_bounds);
    m->function_bounds = memcpy(allocate(count, 2 * sizeof *bounds), bounds, count * 2 * sizeof *bounds);
    m->function_count = count;
    EACH_BLOCK (m, block) {
        block->function = function_at(m, block->start);
    }
}
