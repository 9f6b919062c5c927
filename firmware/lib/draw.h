/* Exactly uniform draws modulo an arithmetic modulus, several from each random word.
 *
 * Results count the calls of the functions named mb_draw_mod_* as `random_draws_mod_q`, and the
 * words drawn inside them apart from all others. So they stay out of line, and make one draw each, or N
 * if the name ends in _xN.
 *
 * A pool lives on its caller's stack and starts empty, so a gadget pays for all that it draws.
 * One probe on a pool's word sees all the draws that are cut from it. So a pool serves one share
 * index, or one mask of a gadget, and each of its draws goes to another value. */
#ifndef MB_DRAW_H
#define MB_DRAW_H

#include "masked.h"

/* No less than the stack that a draw takes, where it saves its caller's registers. */
#define MB_DRAW_FRAME_BYTES 64

/* Start it as `mb_pool pool = MB_EMPTY_POOL;`, and use it with one modulus only. */
typedef struct {
    uint32_t low, high;
    uint32_t left;
} mb_pool;
#define MB_EMPTY_POOL {0, 0, 0}

MB_INLINE void mb_empty_pools(mb_pool *pools, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        pools[i].left = 0;
}

/* Uniform below 2^bits, for 1 to 32 bits. A word gives 32 / bits draws, rounded down. */
static MB_NOINLINE __attribute__((unused)) uint32_t mb_draw_mod_2k(mb_pool *pool, unsigned bits)
{
    uint32_t word = pool->low, left = pool->left;

    if (left < bits) {
        word = mb_random();
        left = 32;
    }
    pool->low = word << 1 << (bits - 1);
    pool->left = left - bits;
    return word >> (32 - bits);
}

#if defined(MB_MODULUS) && MB_MODULUS & (MB_MODULUS - 1)
#include "mod_q.h"

/* q^n, for an n up to 32 at which it fits 64 bits. */
#define MB_SQUARE(value) ((value) * (value))
#define MB_Q_TO_2 MB_SQUARE((uint64_t)MB_Q)
#define MB_Q_TO_8 MB_SQUARE(MB_SQUARE(MB_Q_TO_2))
#define MB_Q_TO(n)                                                                              \
    (((n) & 1 ? MB_Q : 1) * ((n) & 2 ? MB_Q_TO_2 : 1) * ((n) & 4 ? MB_SQUARE(MB_Q_TO_2) : 1) *  \
     ((n) & 8 ? MB_Q_TO_8 : 1) * ((n) & 16 ? MB_SQUARE(MB_Q_TO_8) : 1) *                        \
     ((n) & 32 ? MB_SQUARE(MB_SQUARE(MB_Q_TO_8)) : 1))
/* 2^64 mod q^n: how many of the 2^64 fractions must be rejected for n digits to be uniform. */
#define MB_REJECTED(n) (-MB_Q_TO(n) % MB_Q_TO(n))

/* As many digits as fit, or one fewer where rejection would lose more than that one. */
enum { MB_MOST_DIGITS = 64 / MB_Q_BITS };
enum { MB_DIGITS = MB_MOST_DIGITS - (MB_REJECTED(MB_MOST_DIGITS) > UINT64_MAX / MB_MOST_DIGITS) };

/* Two words make a 64-bit fraction. Rejecting those whose remainder after MB_DIGITS digits in base q
 * is too large leaves equally many for each string of digits (Lemire's method, mirrored so that
 * zero masks pass). Rejected words are never used, so the loop's duration tells nothing of a mask. */
MB_INLINE mb_pool mb_fraction_mod_q(void)
{
    uint32_t low, high;

    do {
        low = mb_random();
        high = mb_random();
    } while (((uint64_t)high << 32 | low) * MB_Q_TO(MB_DIGITS) > UINT64_MAX - MB_REJECTED(MB_DIGITS));
    return (mb_pool){low, high, MB_DIGITS};
}

static MB_NOINLINE __attribute__((unused)) void mb_refill_mod_q(mb_pool *pool)
{
    *pool = mb_fraction_mod_q();
}

MB_INLINE uint32_t mb_next_digit(mb_pool *pool)
{
    uint32_t q = mb_barrier(MB_Q); /* GCC spends some thirty shifts and additions on a known factor */
    uint64_t low_product = (uint64_t)pool->low * q;
    uint64_t high_product = (uint64_t)pool->high * q + (low_product >> 32);

    pool->low = (uint32_t)low_product;
    pool->high = (uint32_t)high_product;
    return high_product >> 32;
}

/* Uniform below q: the next digit of the fraction, which has five for q = 3329. */
static MB_NOINLINE __attribute__((unused)) uint32_t mb_draw_mod_q(mb_pool *pool)
{
    if (__builtin_expect(pool->left == 0, 0))
        mb_refill_mod_q(pool);
    pool->left--;
    return mb_next_digit(pool);
}

/* All five digits of a fraction, as share `index` of five masked words. Only where MB_DIGITS is 5. */
static MB_NOINLINE __attribute__((unused)) void mb_draw_mod_q_x5(uint32_t *words, unsigned index)
{
    mb_pool pool = mb_fraction_mod_q();

    _Pragma("GCC unroll 5") for (unsigned i = 0; i < 5; i++)
        MB_AT(words, i)[index] = mb_drawn_share(mb_next_digit(&pool), index);
}

/* The same digits as masks, which belong to no share index. */
static MB_NOINLINE __attribute__((unused)) void mb_draw_mod_q_masks_x5(uint16_t *masks)
{
    mb_pool pool = mb_fraction_mod_q();

    _Pragma("GCC unroll 5") for (unsigned i = 0; i < 5; i++) ((volatile uint16_t *)masks)[i] = mb_next_digit(&pool);
}

/* Share `index` of `count` masked words. */
MB_INLINE void mb_draw_shares_mod_q(uint32_t *words, unsigned count, unsigned index)
{
    mb_pool pool = MB_EMPTY_POOL;

    for (; MB_DIGITS == 5 && count >= 5; count -= 5, words += MB_WORDS(5))
        mb_draw_mod_q_x5(words, index);
    for (; count; count--, words += NSHARES)
        words[index] = mb_drawn_share(mb_draw_mod_q(&pool), index);
    mb_wash_memory(&pool, sizeof pool);
    mb_wash_stack(MB_DRAW_FRAME_BYTES);
}
#endif

#endif
