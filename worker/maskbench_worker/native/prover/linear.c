/* Gaussian elimination among the rows of a tuple. A mask that is under no AND hides one row, once that row has been
 * added to the others that have the mask. */
#include "search.h"

enum { MAX_COLUMN_WORDS = 1 << 22 };

INLINE void add_column(uint64_t *to, const uint64_t *from, unsigned words) {
    for (unsigned k = 0; k < words; k++) to[k] ^= from[k];
}

/* The first row that a column has, or -1. */
INLINE int first_row(const uint64_t *column, unsigned words) {
    for (unsigned k = 0; k < words; k++)
        if (column[k]) return 64 * k + __builtin_ctzll(column[k]);
    return -1;
}

bool eliminate_linear_masks(Prover *p) {
    Search *s = search_of(p);
    const uint32_t count = s->wires.count, row_count = s->rows.count, words = (row_count + 63) / 64;
    if ((uint64_t)count * words > MAX_COLUMN_WORDS) return false;
    /* For each wire, the rows in whose sum it is a term. One more is the pivot's. */
    ZEROS(p, s->columns, (count + 1) * words);
#define COLUMN(wire) (s->columns.at + (wire) * words)
    for (uint32_t row = 0; row < row_count; row++) COLUMN(s->rows.at[row])[row / 64] ^= 1ull << row % 64;
    ZEROS(p, s->parts, count);
    uint32_t *is_under_and = s->parts.at;
    s->members.count = 0;
    for (uint32_t wire = count; --wire;) {
        const Gate *gate = &s->wires.at[wire].gate;
        bool is_term = first_row(COLUMN(wire), words) >= 0;
        if (is_term && gate->kind != G_XOR) PUSH(p, s->members, wire);
        if (is_variable(gate)) continue;
        if (gate->kind == G_XOR)
            add_column(COLUMN(gate->a / 2), COLUMN(wire), words), add_column(COLUMN(gate->b / 2), COLUMN(wire), words);
        if (is_under_and[wire] || (is_term && gate->kind == G_AND))
            is_under_and[gate->a / 2] = is_under_and[gate->b / 2] = true;
    }

    bool has_dropped = false;
    EACH (mask, s->members) {
        int row = first_row(COLUMN(*mask), words);
        if (s->wires.at[*mask].gate.kind != G_RANDOM || is_under_and[*mask] || row < 0) continue;
        memcpy(COLUMN(count), COLUMN(*mask), 8 * words), has_dropped = true;
        EACH (term, s->members)
            if (COLUMN(*term)[row / 64] >> row % 64 & 1) add_column(COLUMN(*term), COLUMN(count), words);
        spend(p, s->members.count / 2);
    }

    ZEROS(p, s->rows, row_count);
    EACH (term, s->members) {
        for (int row; (row = first_row(COLUMN(*term), words)) >= 0; COLUMN(*term)[row / 64] ^= 1ull << row % 64) {
            uint32_t sum = s->rows.at[row];
            s->rows.at[row] = sum ? PUSH(p, s->wires, (Wire){{2 * sum, 2 * *term, G_XOR}}) : *term;
        }
    }
    s->rows.count = 0;
    for (uint32_t row = 0; row < row_count; row++)
        if (s->rows.at[row]) s->rows.at[s->rows.count++] = s->rows.at[row];
    spend(p, 2ull * count * words);
    return has_dropped;
}
