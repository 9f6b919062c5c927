/* Loads and stores in every lane, and the host's access to RAM. */
#include "tracer.h"

INLINE Memory *memory_at(Tracer *t, uint32_t address) {
    for (Memory *memory = t->memories; memory < t->memories + t->memory_count; memory++)
        if (address - memory->bank.origin < memory->bank.size) return memory;
    return NULL;
}

INLINE uint32_t initial_word(const Memory *memory, uint32_t index) {
    uint32_t word;
    memcpy(&word, memory->bank.contents + 4 * index, 4);
    return word;
}

INLINE void spread_word(Memory *memory, uint32_t index) {
    uint32_t word = initial_word(memory, index);
    EACH_LANE memory->words[index][i] = word;
    memory->writers[index] = 0, memory->known[index] = (Word){0};
}

static void spread_page(Memory *memory, uint32_t page) {
    for (uint32_t index = page * PAGE_WORDS; index < (page + 1) * PAGE_WORDS && index < memory->bank.size / 4; index++)
        spread_word(memory, index);
    memory->page_is_spread[page] = true;
}

INLINE uint32_t word_index(Memory *memory, uint32_t address) {
    uint32_t index = (address - memory->bank.origin) / 4;
    if (memory->words && !memory->page_is_spread[index / PAGE_WORDS]) spread_page(memory, index / PAGE_WORDS);
    return index;
}

/* A bit for each byte of the access that lies in the word of its address. */
INLINE uint8_t bytes_in_word(uint32_t address, unsigned bytes) { return low_mask(bytes) << address % 4 & 15; }

/* Gives the word's taint. */
INLINE uint8_t note_load(Word *known, uint32_t address, unsigned bytes) {
    known->dealt_was_read |= known->dealt & bytes_in_word(address, bytes);
    if (!known->use) known->use = LOADED_FIRST;
    return known->taint;
}

INLINE void note_store(Tracer *t, Memory *memory, uint32_t address, unsigned bytes, uint8_t taint) {
    uint32_t index = (address - memory->bank.origin) / 4;
    Word *known = &memory->known[index];
    known->taint = settled(taint), known->use |= t->storing, known->dealt &= ~bytes_in_word(address, bytes);
    memory->writers[index] = t->pc;
}

INLINE uint32_t ones(unsigned bytes) { return low_mask(8 * bytes); }
INLINE bool straddles(uint32_t address, unsigned bytes) { return address % 4 + bytes > 4; }

/* Never 0, like the emulator's: firmware that rejects a zero would part the lanes once in 2^32 words. */
INLINE uint32_t next_mask(Tracer *t, unsigned lane) {
    uint32_t word = mix(t->generators[lane] += MIX_STEP) >> 32;
    return word + !word;
}

/* The aligned word at an address, in one lane. */
static uint32_t load_word(Tracer *t, unsigned lane, uint32_t address, unsigned bytes, uint8_t *taint) {
    Memory *memory = memory_at(t, address);
    if (memory) {
        uint32_t index = word_index(memory, address);
        if (!memory->words) return initial_word(memory, index);
        *taint |= note_load(&memory->known[index], address, bytes);
        return memory->words[index][lane];
    }
    if (address / 4 == RNG_DR / 4) return *taint |= FROM_MASK, t->zero_masks ? 0 : next_mask(t, lane);
    return load_from_device(t, address & ~3u, taint);
}

/* Gives the datum that was replaced. */
static uint32_t store_in_lane(Tracer *t, unsigned lane, uint32_t address, unsigned bytes, uint32_t datum,
                              uint8_t taint) {
    if (straddles(address, bytes)) {
        uint32_t old = store_in_lane(t, lane, address, 1, datum & 255, taint);
        return old | store_in_lane(t, lane, address + 1, bytes - 1, datum >> 8, taint) << 8;
    }
    Memory *memory = memory_at(t, address);
    if (!memory || !memory->words) return stop(t, WILD_ACCESS, address), 0;
    uint32_t index = word_index(memory, address), at = 8 * (address % 4), *word = &memory->words[index][lane];
    uint32_t old = *word >> at & ones(bytes);
    *word ^= (old ^ datum) << at;
    note_store(t, memory, address, bytes, taint | memory->known[index].taint);
    return old;
}

/* `addresses` differ between lanes unless `together`. Gives the taint of what was read, with the address's. */
INLINE uint8_t load(Tracer *t, const Insn *in, const uint32_t *addresses, uint32_t offset, bool together,
                    uint8_t address_taint, uint32_t *out) {
    Lanes gathered;
    const uint32_t *bus = gathered, bytes = in->width / 8, address = addresses[0] + offset;
    uint8_t taint = 0;
    if (together && !straddles(address, bytes)) {
        Memory *memory = memory_at(t, address);
        if (memory && memory->words) {
            uint32_t index = word_index(memory, address);
            bus = memory->words[index], taint = note_load(&memory->known[index], address, bytes);
        } else if (address / 4 == RNG_DR / 4 && !t->zero_masks) {
            EACH_LANE gathered[i] = next_mask(t, i);
            taint = FROM_MASK;
        } else {
            uint32_t word = load_word(t, 0, address, bytes, &taint);
            EACH_LANE gathered[i] = word;
        }
        EACH_LANE out[i] = bus[i] >> 8 * (address % 4);
    } else {
        for (unsigned lane = 0; lane < LANES; lane++) {
            uint32_t own = addresses[lane] + offset, at = 8 * (own % 4);
            gathered[lane] = out[lane] = 0;
            if (t->masked && !t->active[lane]) continue;
            gathered[lane] = load_word(t, lane, own, bytes, &taint), out[lane] = gathered[lane] >> at;
            if (straddles(own, bytes))
                gathered[lane] = out[lane] |= load_word(t, lane, (own | 3) + 1, (own + bytes) % 4, &taint) << (32 - at);
        }
    }
    if (in->is_signed) EACH_LANE out[i] = sign_extend(out[i], 8 * bytes);
    else if (bytes < 4) EACH_LANE out[i] &= ones(bytes);
    taint |= address_taint;
    drive(t, LOAD_BUS, LOAD_LATCH, shown(t, bus, taint, 0));
    return t->call->public_byte_count ? declassified(t, out, taint) : taint;
}

INLINE void store(Tracer *t, unsigned bytes, unsigned source, const uint32_t *addresses, uint32_t offset,
                  bool together) {
    Lanes datum, old;
    /* A lane that waits at a join has any value in its base register. */
    unsigned first = 0;
    while (t->masked && first < LANES - 1 && !t->active[first]) first++;
    uint32_t address = addresses[first] + offset, at = 8 * (address % 4), earlier = 0;
    uint8_t taint = t->taints.of[source] | t->control_taint, old_taint = 0;
    Memory *memory = memory_at(t, address);
    EACH_LANE datum[i] = t->registers[source][i] & ones(bytes);
    if (memory && memory->words) {
        uint32_t index = word_index(memory, address);
        /* Where the lanes replace different words, any of them may hold a share. */
        earlier = memory->writers[index], old_taint = memory->known[index].taint;
        if (straddles(address, bytes) || (!together && !is_uniform(addresses))) old_taint |= FROM_SHARE;
    }
    if (together && !straddles(address, bytes) && memory && memory->words) {
        uint32_t index = word_index(memory, address), *word = memory->words[index];
        EACH_LANE old[i] = word[i] >> at & ones(bytes), word[i] ^= (old[i] ^ datum[i]) << at;
        note_store(t, memory, address, bytes, taint | (bytes < 4 ? old_taint : 0));
    } else if (!memory && address >= FIRST_DEVICE) {
        store_to_device(t, addresses, offset, bytes, datum);
        memcpy(old, datum, sizeof old), old_taint = taint;
    } else {
        for (unsigned lane = 0; lane < LANES; lane++)
            old[lane] = t->masked && !t->active[lane]
                            ? 0
                            : store_in_lane(t, lane, addresses[lane] + offset, bytes, datum[lane], taint);
    }
    const uint32_t *new = shown(t, datum, taint, 0);
    sample(t, VALUE, source, 0, new, t->registers[NONE]);
    drive(t, STORE_BUS, STORE_LATCH, new);
    sample(t, MEMORY, NONE, earlier, shown(t, old, old_taint, 1), new);
}

void transfer(Tracer *t, const Insn *in) {
    Lanes addresses, data, moved_base;
    const uint32_t *base = t->registers[in->n], *index = t->registers[in->m], imm = in->imm, shift = in->shift;
    uint8_t address_taint = t->taints.of[in->n] | t->taints.of[in->m];
    EACH_LANE addresses[i] = base[i] + (index[i] << shift) + imm;
    if (in->writeback) EACH_LANE moved_base[i] = base[i] + in->writeback;
    bool together = !t->masked && is_uniform(addresses);
    if (!together || site_number(in, SITE_ADDRESS)) observe(t, in, SITE_ADDRESS, addresses, address_taint);
    read_on_port(t, PORT_A, in->n), read_on_port(t, PORT_B, in->m);

    if (in->op == OP_TABLE_BRANCH) {
        uint8_t taint = load(t, in, addresses, 0, together, address_taint, data);
        EACH_LANE data[i] = t->pc + 4 + 2 * data[i];
        write_register(t, PC, data, taint);
    }
    for (unsigned item = 0; item < in->count; item++) {
        unsigned number = in->list[item];
        if (is_store(in)) store(t, in->width / 8, number, addresses, 4 * item, together);
        else write_register(t, number, data, load(t, in, addresses, 4 * item, together, address_taint, data));
        /* Saving and restoring registers is no work on what they hold. */
        if (in->n != SP) note_work(t, t->taints.of[number]);
    }
    if (in->writeback) write_register(t, in->n, moved_base, address_taint);
}

/* The RAM word at an address, and how many of the `left` bytes lie in it. */
static uint8_t *lanes_at(Tracer *t, uint32_t address, uint32_t left, uint32_t *length, Word **known) {
    Memory *memory = memory_at(t, address);
    if (!memory || !memory->words) return NULL;
    uint32_t index = word_index(memory, address);
    *known = &memory->known[index];
    *length = straddles(address, left) ? 4 - address % 4 : left;
    return (uint8_t *)memory->words[index] + address % 4;
}

INLINE void copy_lanes(uint8_t *to, size_t to_stride, const uint8_t *from, size_t from_stride, uint32_t length) {
    if (length == 4)
        for (unsigned i = 0; i < LANES; i++) memcpy(to + i * to_stride, from + i * from_stride, 4);
    else
        for (unsigned i = 0; i < LANES; i++) memcpy(to + i * to_stride, from + i * from_stride, length);
}

/* Writes as many of the `left` bytes as lie in one word, and gives their number. */
INLINE uint32_t deal(Tracer *t, uint32_t address, uint32_t left, const uint8_t *data, size_t stride, uint8_t taint) {
    Word *known;
    uint32_t length;
    uint8_t *lanes = lanes_at(t, address, left, &length, &known);
    if (!lanes) return 0;
    known->taint |= taint, known->dealt |= bytes_in_word(address, length);
    copy_lanes(lanes, 4, data, stride, length);
    return length;
}

bool leak_write(Tracer *t, uint32_t address, uint32_t bytes, const uint8_t *data, uint32_t taint) {
    for (uint32_t done = 0, length; done < bytes; done += length) {
        if (!(length = deal(t, address + done, bytes - done, data + done, bytes, taint))) return false;
    }
    return true;
}

bool leak_scatter(Tracer *t, const uint32_t *addresses, uint32_t bytes, const uint8_t *data, uint32_t taint) {
    for (uint32_t k = 0; k < bytes; k++)
        if (!deal(t, addresses[k], 1, data + k, bytes, taint)) return false;
    return true;
}

bool leak_read(Tracer *t, uint32_t address, uint32_t bytes, uint8_t *data) {
    for (uint32_t done = 0, length; done < bytes; done += length) {
        Word *known;
        uint8_t *lanes = lanes_at(t, address + done, bytes - done, &length, &known);
        if (!lanes) return false;
        copy_lanes(data + done, bytes, lanes, 4, length);
    }
    return true;
}

void leak_words(Tracer *t, const uint32_t *addresses, uint32_t count, Word *words) {
    for (uint32_t k = 0; k < count; k++) {
        Memory *memory = memory_at(t, addresses[k]);
        uint32_t index = memory ? (addresses[k] - memory->bank.origin) / 4 : 0;
        bool is_spread = memory && memory->words && memory->page_is_spread[index / PAGE_WORDS];
        words[k] = is_spread ? memory->known[index] : (Word){0};
    }
}

void leak_mark(Tracer *t, const uint32_t *addresses, uint32_t count) {
    Word *known;
    for (uint32_t k = 0, length; k < count; k++)
        if (lanes_at(t, addresses[k], 4, &length, &known)) known->taint = settled(known->taint | FROM_STATE);
}

void leak_restore(Tracer *t, const uint32_t *addresses, uint32_t count) {
    for (uint32_t k = 0; k < count; k++) {
        Memory *memory = memory_at(t, addresses[k]);
        if (memory && memory->words) spread_word(memory, word_index(memory, addresses[k]));
    }
}
