/* Gives the secret vector fresh shares. */
#if NSHARES > 1
#include "draw.h"
#include "kem.h"

#if MB_V_MODULUS % 2
#define draw_mask mb_draw_mod_q
#define add_mask mb_mod_q_add
#define subtract_mask mb_mod_q_subtract
#else
#define draw_mask(pool) mb_draw_mod_2k(pool, __builtin_ctz(MB_V_MODULUS))
#define add_mask(share, mask) (((share) + (mask)) & (MB_V_MODULUS - 1))
#define subtract_mask(share, mask) (((share) - (mask)) & (MB_V_MODULUS - 1))
#endif

/* A block at a time, so that the two shares are never in the core together. */
static void remask_block(int16_t *first, int16_t *other, mb_pool *pool) {
    uint16_t masks[MB_BLOCK];

    for (unsigned i = 0; i < MB_BLOCK; i++) {
        masks[i] = draw_mask(pool);
        first[i] = add_mask(first[i], masks[i]);
    }
    mb_wash();
    for (unsigned i = 0; i < MB_BLOCK; i++) other[i] = subtract_mask(other[i], masks[i]);
    mb_wash();
}

/* One mask for every share but the first makes the sharing uniform again. */
MB_NOINLINE void mb_kem_refresh_key(mb_kem_key *key) {
    for (unsigned share = 1; share < NSHARES; share++) {
        mb_pool pool = MB_EMPTY_POOL;

        for (unsigned index = 0; index < MB_RANK; index++)
            for (unsigned i = 0; i < 256; i += MB_BLOCK)
                remask_block(&key->secret[0][index].at[i], &key->secret[share][index].at[i], &pool);
    }
    mb_wash_stack(MB_BLOCK_FRAME_BYTES + MB_DRAW_FRAME_BYTES);
}
#endif
