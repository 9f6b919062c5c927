/* What elimination leaves falls into independent parts. The distribution of a small one is counted out, for every
 * value of its shares or, for probing security, of its secrets. */
#include <stdlib.h>

#include "search.h"

enum { MAX_VARIABLES = 18, MAX_ROWS = 64 };

typedef struct {
    /* Wires. The random ones are the low bits of an assignment, and the given ones follow. */
    uint32_t random[MAX_VARIABLES], given[MAX_VARIABLES], rows[MAX_ROWS];
    unsigned random_count, given_count, row_count;
    bool is_exact, is_too_large;
} Part;

INLINE const Gate *gate_at(const Search *s, uint32_t wire) { return &s->wires.at[wire].gate; }

/* Its first share then stands for the secret bit, and the others are random. */
static bool is_dealt_anew(const Prover *p, const Gate *gate) {
    return gate->kind == G_SHARE && search_of(p)->notion == PROBING && share_of(p, gate)->traits & IS_BOOLEAN;
}

/* A given bit joins no parts, since it is the same for all. */
static void find_parts(Prover *p) {
    Search *s = search_of(p);
    start_sets(p, &s->parts, s->wires.count);
    for (uint32_t wire = 1; wire < s->wires.count; wire++) {
        const Gate *gate = gate_at(s, wire);
        if (!s->wires.at[wire].users) continue;
        if (is_dealt_anew(p, gate)) {
            Need *need = need_of(p, gate);
            if (!need->first_wire) need->first_wire = wire;
            unite(&s->parts, need->first_wire, wire);
        }
        for (unsigned k = 0; k < 2 && !is_variable(gate); k++) {
            uint32_t operand = (k ? gate->b : gate->a) / 2;
            const Gate *below = gate_at(s, operand);
            if (below->kind != G_FIXED && (below->kind != G_SHARE || is_dealt_anew(p, below)))
                unite(&s->parts, operand, wire);
        }
    }
}

static int ascending_wires(const void *one, const void *other) {
    return (int)(*(const uint32_t *)one - *(const uint32_t *)other);
}

/* Lists the wires of a part as `members`, in order. Its rows come from `first_row` on, and are then struck out. */
static Part take_part(Prover *p, uint32_t first_row) {
    Search *s = search_of(p);
    const uint32_t name = set_of(&s->parts, s->rows.at[first_row]);
    Part part = {.is_exact = !s->has_public};
    s->members.count = s->stack.count = 0;
    for (uint32_t *row = s->rows.at + first_row; row < s->rows.at + s->rows.count; row++) {
        if (!*row || set_of(&s->parts, *row) != name) continue;
        if (part.row_count == MAX_ROWS) part.is_too_large = true;
        else part.rows[part.row_count++] = *row;
        PUSH(p, s->stack, *row), *row = 0;
    }
    while (s->stack.count) {
        const uint32_t wire = s->stack.at[--s->stack.count];
        const Gate *gate = gate_at(s, wire);
        if (s->taken_by.at[wire] == name) continue;
        s->taken_by.at[wire] = name, PUSH(p, s->members, wire);
        if (!is_variable(gate)) PUSH(p, s->stack, gate->a / 2), PUSH(p, s->stack, gate->b / 2);
    }
    qsort(s->members.at, s->members.count, sizeof *s->members.at, ascending_wires);
    spend(p, 10 * s->members.count + s->rows.count);
    EACH (wire, s->members) {
        const Gate *gate = gate_at(s, *wire);
        if (!is_variable(gate)) continue;
        if (gate->kind == G_FIXED) part.is_exact = false;
        if (gate->kind == G_SHARE)
            part.is_exact &=
                share_of(p, gate)->traits & TAKES_ANY_BITS && (s->notion != PROBING || is_dealt_anew(p, gate));
        bool is_random = gate->kind == G_RANDOM || (is_dealt_anew(p, gate) && need_of(p, gate)->first_wire != *wire);
        if (part.random_count + part.given_count == MAX_VARIABLES) part.is_too_large = true;
        else if (is_random) part.random[part.random_count++] = *wire;
        else part.given[part.given_count++] = *wire;
    }
    return part;
}

static int ascending_outcomes(const void *one, const void *other) {
    uint64_t x = *(const uint64_t *)one, y = *(const uint64_t *)other;
    return (x > y) - (x < y);
}

/* Leaves, for each value of the given bits, the sorted outcomes of all random ones. */
static void count_out(Prover *p, const Part *part) {
    Search *s = search_of(p);
    const uint32_t total = 1u << (part->random_count + part->given_count), chunk = 1u << part->random_count;
    spend(p, total * (part->row_count / 4 + 2ull * part->random_count + 1) + (total / 64 + 1ull) * s->members.count);
    ZEROS(p, s->outcomes, total);
    ZEROS(p, s->columns, s->wires.count);
    uint64_t *values = s->columns.at;
    for (uint32_t block = 0; 64 * block < total; block++) {
        for (unsigned k = 0; k < part->given_count; k++)
            values[part->given[k]] = truth_table(part->random_count + k, block);
        for (unsigned k = 0; k < part->random_count; k++) {
            const Gate *gate = gate_at(s, part->random[k]);
            values[part->random[k]] = truth_table(k, block);
            if (gate->kind == G_SHARE) values[need_of(p, gate)->first_wire] ^= truth_table(k, block);
        }
        EACH (wire, s->members) {
            const Gate *gate = gate_at(s, *wire);
            if (is_variable(gate)) continue;
            uint64_t a = values[gate->a / 2] ^ -(uint64_t)(gate->a % 2),
                     b = values[gate->b / 2] ^ -(uint64_t)(gate->b % 2);
            values[*wire] = gate->kind == G_AND ? a & b : a ^ b;
        }
        for (unsigned row = 0; row < part->row_count; row++)
            for (uint32_t k = 0; k < 64 && k < total; k++)
                s->outcomes.at[64 * block + k] |= (values[part->rows[row]] >> k & 1) << row;
    }
    for (uint32_t first = 0; first < total && chunk > 1; first += chunk)
        qsort(s->outcomes.at + first, chunk, 8, ascending_outcomes);
}

static bool depends_on(const Search *s, const Part *part, unsigned given) {
    const uint32_t total = s->outcomes.count, chunk = 1u << part->random_count, step = chunk << given;
    for (uint32_t first = 0; first < total; first += 2 * step)
        if (memcmp(s->outcomes.at + first, s->outcomes.at + first + step, 8 * step)) return true;
    return false;
}

static void add_need(Prover *p, uint32_t wire, bool is_sure) {
    Search *s = search_of(p);
    const Gate *gate = gate_at(s, wire);
    Need *need = need_of(p, gate);
    uint32_t indices = is_dealt_anew(p, gate) ? need->all : 1u << share_of(p, gate)->index;
    need->perhaps |= indices, need->surely |= is_sure ? indices : 0;
    PUSH(p, s->needed_shares, gate->a);
}

void enumerate_parts(Prover *p) {
    Search *s = search_of(p);
    find_parts(p);
    EACH (need, s->needs) need->perhaps = 0;
    s->needed_shares.count = 0;
    ZEROS(p, s->taken_by, s->wires.count);
    for (uint32_t row = 0; row < s->rows.count; row++) {
        if (!s->rows.at[row]) continue;
        const Part part = take_part(p, row);
        bool has_shares = false;
        EACH (wire, s->members) {
            if (gate_at(s, *wire)->kind != G_SHARE) continue;
            has_shares = true;
            if (part.is_too_large) add_need(p, *wire, false);
        }
        if (!has_shares || part.is_too_large) continue;
        count_out(p, &part);
        for (unsigned k = 0; k < part.given_count; k++)
            if (gate_at(s, part.given[k])->kind == G_SHARE && depends_on(s, &part, k))
                add_need(p, part.given[k], part.is_exact);
    }
}
