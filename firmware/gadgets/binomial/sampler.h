/* Defines mb_binomial for a variant that weighs the bits of a block in bitsliced form, converts the
 * sum to arithmetic shares, and subtracts eta. */
#ifndef MB_BINOMIAL_SAMPLER_H
#define MB_BINOMIAL_SAMPLER_H

#include "../../lib/fields.h"
#include "../../lib/mod_q.h"
#include "../../lib/transpose.h"
#include "../and/and.h"
#include "binomial.h"
#if MB_DESIGN_KYBER
#include "../b2a-modp/b2a_modp.h"
#else
#include "../b2a/b2a.h"
#endif

/* The bits that hold 0 to 2 * eta. No scheme's eta2 exceeds its eta1. */
#define SUM_BITS(eta) (32u - __builtin_clz(2 * (eta)))

/* Defined by the variant: the SUM_BITS(eta) slices of weight(a) - weight(b) + eta, where a is the
 * first eta of `slices` and b the other eta. It may change `slices`. */
MB_INLINE void weigh_slices(uint32_t *sum, uint32_t *slices, unsigned eta);

MB_INLINE void slice_fields(uint32_t *slices, const uint32_t *bits, unsigned width) {
    if (width == 4) {
        mb_slice_nibbles(slices, bits);
        return;
    }
    MB_LOCAL(values, MB_BLOCK);

    mb_unpack_fields(values, bits, width);
    mb_slice_block(slices, values, width, NSHARES);
}

static MB_NOINLINE void mb_binomial_weigh(uint32_t *sum, const uint32_t *bits, unsigned eta) {
    MB_LOCAL(slices, 2 * MB_ETA1);

#if MB_ETA2 && MB_ETA2 != MB_ETA1
    if (eta == MB_ETA2) slice_fields(slices, bits, 2 * MB_ETA2);
    else
#else
    eta = MB_ETA1;
#endif
        slice_fields(slices, bits, 2 * MB_ETA1);
    weigh_slices(sum, slices, eta);
}

void mb_binomial(uint32_t *z, const uint32_t *bits, unsigned count, unsigned eta)
{
    MB_LOCAL(sum, SUM_BITS(MB_ETA1));

    mb_binomial_weigh(sum, bits, eta);
#if MB_DESIGN_KYBER
    mb_b2a_modp_from_slices(z, sum, count, SUM_BITS(eta));
#else
    mb_b2a_from_slices(z, sum, count, MB_Q_BITS, SUM_BITS(eta));
#endif
    MB_FOR_VALUES(i, count, *MB_AT(z, i) = mb_mod_q_subtract(*MB_AT(z, i), eta));
    mb_wash();
}

#endif
