#include "counter.h"
#include "sampler.h"

/* SecBitAdd: after n bits the count is at most n, so no carry passes bit floor(log2(n)). */
MB_INLINE void count_up(uint32_t *sum, uint32_t *slices, unsigned eta)
{
    for (unsigned n = 1; n <= eta; n++, slices += NSHARES) {
        unsigned top = 31 - __builtin_clz(n);
        ripple(sum, slices, top, UP);
        mb_xor(MB_AT(sum, top), MB_AT(sum, top), slices, NSHARES);
    }
}

/* SecConstAdd. The carry is 0 up to the constant's lowest 1, so eta = 4 needs no AND. */
MB_INLINE void add_eta(uint32_t *sum, unsigned eta)
{
    unsigned lowest = __builtin_ctz(eta), top = SUM_BITS(eta) - 1;
    uint32_t carry[NSHARES];

    mb_copy(carry, MB_AT(sum, lowest), NSHARES);
    *MB_AT(sum, lowest) ^= UINT32_MAX;
    for (unsigned bit = lowest + 1; bit < top; bit++) {
        /* Adding 1 and a carry is subtracting the negated carry, and carries unless that borrows. */
        uint32_t negate = -(eta >> bit & 1);
        carry[0] ^= negate;
        ripple(MB_AT(sum, bit), carry, 1, negate ? DOWN : UP);
        carry[0] ^= negate;
    }
    mb_xor(MB_AT(sum, top), MB_AT(sum, top), carry, NSHARES);
}

MB_INLINE void weigh_slices(uint32_t *sum, uint32_t *slices, unsigned eta)
{
    for (unsigned bit = 0; bit < SUM_BITS(eta); bit++)
        mb_zero(MB_AT(sum, bit), NSHARES);
    count_up(sum, slices, eta);
    for (unsigned i = eta; i < 2 * eta; i++)
        ripple(sum, MB_AT(slices, i), SUM_BITS(eta), DOWN);
    add_eta(sum, eta);
}
