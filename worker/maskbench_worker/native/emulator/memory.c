/* The address space: banks, peripherals, and what may be done where. */
#include <stdlib.h>
#include <string.h>

#include "machine.h"

enum { BKPT_HIGH_BYTE = 0xBE, ERASED = 0xFF };

static uint64_t device_access(Region *region, uint64_t offset, unsigned bytes, bool writes, uint32_t value) {
    Machine *m = region->machine;
    uint32_t address = region->origin + offset;
    m->engine.cpu->it_state = 0; /* as in fill_tlb */
    if (m->stop.reason || system_access(m, address, writes, &value)) return value;
    m->outside_changes += writes;
    if (!m->peripheral(address, bytes, writes, &value)) request_stop(m, STOP_PERIPHERAL, current_pc(m), address);
    return value;
}

static uint64_t device_read(uc_engine *uc, uint64_t offset, unsigned bytes, void *region) {
    (void)uc;
    return device_access(region, offset, bytes, false, 0);
}

static void device_write(uc_engine *uc, uint64_t offset, unsigned bytes, uint64_t value, void *region) {
    (void)uc;
    device_access(region, offset, bytes, true, value);
}

static bool holds_code(const Machine *m, uint32_t page) {
    if (!m->runs_from_ram) return false;
    EACH_BLOCK (m, block) {
        if (block->start < page + PAGE_BYTES && block->start + block->size > page) return true;
    }
    return false;
}

/* Unicorn checks each store to an executable page for self-modifying code, which is four times
 * slower. So RAM is executable only once code has run there. */
static bool fill_tlb(uc_engine *uc, uint64_t page, uc_mem_type access, uc_tlb_entry *entry, void *machine) {
    Machine *m = machine;
    const Region *region = region_at(m, page);
    bool fetches = access == UC_MEM_FETCH;
    (void)uc;
    /* Unicorn has just written back the IT state of the access. Left there, it would make the
     * next block conditional. */
    if (!fetches) m->engine.cpu->it_state = 0;
    if (!region) return false;
    entry->paddr = page - region->origin + region->physical;
    if (region->kind == REGION_FLASH || region->kind == REGION_RETURN) {
        bool programmable = region->kind == REGION_FLASH && m->flash_is_programmable;
        entry->perms = programmable ? UC_PROT_ALL : UC_PROT_READ | UC_PROT_EXEC;
    } else {
        bool executable = region->executable && (fetches || holds_code(m, page));
        m->runs_from_ram |= executable;
        entry->perms = executable ? UC_PROT_ALL : UC_PROT_READ | UC_PROT_WRITE;
    }
    return true;
}

static uc_err add_region(Machine *m, Region wanted) {
    Region *region = &m->regions[m->region_count];
    *region = wanted;
    region->physical = wanted.origin;
    region->machine = m;
    region->bank = m->region_count++;
    if (wanted.kind == REGION_DEVICE) {
        return unicorn.mmio_map(m->engine.uc, wanted.origin, wanted.size, device_read, region, device_write, region);
    }
    region->host = allocate(wanted.size, 1);
    if (wanted.kind == REGION_FLASH) memset(region->host, ERASED, wanted.size);
    if (wanted.kind == REGION_RETURN) memset(region->host, BKPT_HIGH_BYTE, wanted.size);
    if (wanted.kind == REGION_RNG) m->rng_registers = (uint32_t *)region->host;
    return unicorn.mem_map_ptr(m->engine.uc, wanted.origin, wanted.size, UC_PROT_ALL, region->host);
}

uc_err memory_open(Machine *m, const BankConfig *banks, uint32_t count, uint32_t wait) {
    const uint32_t after_rng = RNG_BASE + PAGE_BYTES;
    const Region fixed[] = {
        {RNG_BASE, PAGE_BYTES, .kind = REGION_RNG, .wait = wait},
        {0x40000000, RNG_BASE - 0x40000000, .kind = REGION_DEVICE, .wait = wait},
        {after_rng, 0x60000000 - after_rng, .kind = REGION_DEVICE, .wait = wait},
        {0x22000000, 0x02000000, .kind = REGION_DEVICE}, /* SRAM's bit-band alias */
        {0xE0000000, 0x00100000, .kind = REGION_DEVICE},
        {-(uint32_t)PAGE_BYTES, PAGE_BYTES, .kind = REGION_RETURN, .executable = true},
    };
    const unsigned fixed_count = sizeof fixed / sizeof *fixed;
    uc_err error = 2 * count + fixed_count > MAX_REGIONS ? UC_ERR_ARG : UC_ERR_OK;
    for (uint32_t k = 0; k < count && !error; k++) {
        error = add_region(m, (Region){banks[k].origin, banks[k].size, .wait = banks[k].wait,
                                       .kind = banks[k].is_flash ? REGION_FLASH : REGION_RAM,
                                       .executable = banks[k].executable || banks[k].is_flash});
    }
    for (unsigned k = 0; k < fixed_count && !error; k++) error = add_region(m, fixed[k]);
    for (uint32_t k = 0; k < count && !error; k++) {
        if (!banks[k].has_alias) continue;
        m->regions[m->region_count] = m->regions[k];
        m->regions[m->region_count++].origin = banks[k].alias;
    }
    uc_hook hook;
    return error ? error : unicorn.hook_add(m->engine.uc, &hook, UC_HOOK_TLB_FILL, fill_tlb, m, 1ull, 0ull);
}

void memory_close(Machine *m) {
    for (uint32_t k = 0; k < m->region_count; k++)
        if (m->regions[k].origin == m->regions[k].physical) free(m->regions[k].host);
}

static StopReason refusal(const Region *region, bool loads) {
    if (!region || region->kind == REGION_RETURN) return loads ? STOP_WILD_LOAD : STOP_WILD_STORE;
    return !loads && region->kind == REGION_FLASH ? STOP_FLASH_STORE : STOP_NONE;
}

StopReason memory_check(const Machine *m, const Insn *insn, uint32_t address, const Region **region) {
    uint32_t last = address + insn->bytes - 1;
    if (insn->must_align && address % (insn->bytes < 4 ? insn->bytes : 4)) return STOP_MISALIGNED;
    StopReason reason = refusal(*region = region_at(m, address), is_load(insn));
    if (reason || last - (*region)->origin < (*region)->size) return reason;
    return refusal(region_at(m, last), is_load(insn));
}

uint8_t *mb_memory(Machine *m, uint32_t address, uint32_t bytes) {
    const Region *region = region_at(m, address);
    if (!region || region->kind > REGION_FLASH || region->size - (address - region->origin) < bytes) return NULL;
    return region->host + (address - region->origin);
}
