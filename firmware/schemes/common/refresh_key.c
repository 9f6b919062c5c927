/* Gives the secret vector fresh shares. */
#if NSHARES > 1
#include "draw.h"
#include "kem.h"

/* Coefficients at a time: an even number, and whole fractions of draws modulo q. */
#define CHUNK 80
#define COEFFICIENTS (256 * MB_RANK)
#define BOTH(half) ((uint32_t)(half) * 0x10001)

typedef uint32_t __attribute__((may_alias)) pair;

#if MB_V_MODULUS % 2
MB_INLINE void draw_masks(uint16_t *masks, unsigned count, mb_pool *pool) {
    for (; MB_DIGITS == 5 && count >= 5; count -= 5, masks += 5) mb_draw_mod_q_masks_x5(masks);
    for (; count; count--) *masks++ = mb_draw_mod_q(pool);
}

/* Subtractions set the GE flags where they do not borrow. */
MB_INLINE uint32_t add_masks(uint32_t shares, uint32_t masks) {
    uint32_t sums = shares + masks, reduced;

    __asm__("usub16 %0, %1, %2\n\tsel %0, %0, %1" : "=&r"(reduced) : "r"(sums), "r"(BOTH(MB_V_MODULUS)) : "cc");
    return reduced;
}
#else
MB_INLINE void draw_masks(uint16_t *masks, unsigned count, mb_pool *pool) {
    for (; count; count--) *masks++ = mb_draw_mod_2k(pool, __builtin_ctz(MB_V_MODULUS));
}

MB_INLINE uint32_t add_masks(uint32_t shares, uint32_t masks) { return (shares + masks) & BOTH(MB_V_MODULUS - 1); }
#endif

/* A chunk at a time, so that the two shares are never in the core together. */
static void remask_chunk(pair *first, pair *other, unsigned count, mb_pool *pool) {
    _Alignas(4) uint16_t masks[CHUNK];
    const pair *pairs = (const pair *)masks;

    draw_masks(masks, count, pool);
#pragma GCC unroll 4
    for (unsigned i = 0; i < count / 2; mb_end_pass(), i++) first[i] = add_masks(first[i], pairs[i]);
    mb_wash();
#pragma GCC unroll 4
    for (unsigned i = 0; i < count / 2; mb_end_pass(), i++)
        other[i] = add_masks(other[i], BOTH(MB_V_MODULUS) - pairs[i]);
    mb_wash();
}

/* One mask for every share but the first makes the sharing uniform again. */
MB_NOINLINE void mb_kem_refresh_key(mb_kem_key *key) {
    for (unsigned share = 1; share < NSHARES; share++) {
        pair *first = (pair *)key->secret[0], *other = (pair *)key->secret[share];
        mb_pool pool = MB_EMPTY_POOL;

        for (unsigned done = 0; done < COEFFICIENTS; done += CHUNK)
            remask_chunk(first + done / 2, other + done / 2, mb_min(COEFFICIENTS - done, CHUNK), &pool);
    }
    mb_wash_stack(MB_BLOCK_FRAME_BYTES + MB_DRAW_FRAME_BYTES);
}
#endif
