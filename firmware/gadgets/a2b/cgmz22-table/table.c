/* Peels off one bit at a time: the low bits of the arithmetic shares are a Boolean sharing of it.
 * Their carry is looked up in a masked table and added back, as arithmetic shares, to what is left. */
#include "a2b.h"

#define LAST (NSHARES - 1)
/* Not a literal, or GCC warns at one share that a loop up to it never runs. */
static const unsigned other_shares = LAST;
/* Entry u, for u < 8, is u / 2 in two bits. */
#define HALVES (1u << 4 | 1u << 6 | 2u << 8 | 2u << 10 | 3u << 12 | 3u << 14)

MB_INLINE void refresh_boolean(uint32_t *x)
{
    MB_FOR_SHARES(i, other_shares) {
        uint32_t mask = mb_random();
        x[i] = mb_barrier(x[i] ^ mask);
        x[LAST] = mb_barrier(x[LAST] ^ mask);
    }
}

MB_INLINE void refresh_arithmetic(uint32_t *x)
{
    MB_FOR_SHARES(i, other_shares) {
        uint32_t mask = mb_random();
        x[i] = mb_barrier(x[i] + mask);
        x[LAST] = mb_barrier(x[LAST] - mask);
    }
}

/* Adds bit `position` of the Boolean sharing `carry`, times its weight, to the arithmetic sharing x. */
static void add_carry_bit(uint32_t *x, const uint32_t *carry, unsigned position)
{
    uint32_t zero_row[NSHARES], one_row[NSHARES];

    mb_zero(zero_row, NSHARES);
    mb_zero(one_row, NSHARES);
    one_row[0] = 1;
    for (unsigned i = 0; i != LAST; i++) {
        mb_swap_if(carry[i] >> position & 1, zero_row, one_row);
        refresh_arithmetic(zero_row);
        refresh_arithmetic(one_row);
    }
    mb_swap_if(carry[LAST] >> position & 1, zero_row, one_row);
    refresh_arithmetic(zero_row);
    MB_FOR_SHARES(i, NSHARES) x[i] += zero_row[i] << position;
}

/* Divides the arithmetic sharing by two, rounding down. */
static void halve(uint32_t *x)
{
    uint32_t table[NSHARES];

    mb_zero(table, NSHARES);
    table[0] = HALVES;
    for (unsigned i = 0; i < NSHARES; i++) {
        unsigned shift = 2 * (x[i] & 1);
        x[i] >>= 1;
        MB_FOR_SHARES(j, NSHARES) table[j] = table[j] >> shift & (i == LAST ? 3 : UINT32_MAX);
        refresh_boolean(table);
    }
    add_carry_bit(x, table, 0);
    add_carry_bit(x, table, 1);
}

void mb_a2b(uint32_t *z, const uint32_t *x, size_t count, unsigned bits)
{
    uint32_t rest[NSHARES];

    for (; count; count--, z += NSHARES, x += NSHARES) {
        mb_copy(rest, x, NSHARES);
        mb_zero(z, NSHARES);
        for (unsigned bit = 0; bit < bits; bit++) {
            MB_FOR_SHARES(i, NSHARES) z[i] |= (rest[i] & 1) << bit;
            halve(rest);
        }
    }
}
