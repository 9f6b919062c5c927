/* The integers modulo q, for the sources in b2a/any_ring/. `bits` is always MB_Q_BITS. */
#ifndef MB_B2A_MODP_RING_H
#define MB_B2A_MODP_RING_H

#include "../../lib/draw.h"
#include "b2a_modp.h"

/* One more than an element has, for the sign of a difference. */
#define RING_SLICES(bits) ((bits) + 1)
#define RING_MAX_SLICES RING_SLICES(MB_Q_BITS)

#define RING_DEFINE_ON_VALUES(body)                                                     \
    void mb_b2a_modp(uint32_t *z, const uint32_t *x, size_t count, unsigned input_bits) \
    {                                                                                   \
        body(z, x, count, MB_Q_BITS, input_bits);                                       \
    }
#define RING_DEFINE_ON_SLICES(body)                                                                        \
    void mb_b2a_modp_from_slices(uint32_t *z, const uint32_t *slices, unsigned count, unsigned input_bits) \
    {                                                                                                      \
        body(z, slices, count, MB_Q_BITS, input_bits);                                                     \
    }

#define ring_element(share, bits) ((void)(bits), (share))
#define ring_share(element, bits) ((void)(bits), (element))
#define ring_draw_share(pool, bits) ((void)(bits), mb_draw_mod_q(pool))
#define ring_add mb_mod_q_add
#define ring_subtract mb_mod_q_subtract

#endif
