#include "decompress.h"
#include "mod_q.h"

#if MB_MODULUS % 2
#include "b2a_modp.h"

/* round(q / 2) is the inverse of 2, so each share is halved modulo q. */
MB_INLINE void scale(uint32_t *z, size_t count)
{
    MB_FOR_WORDS_AND_SHARES(value, count, i, NSHARES) {
        uint32_t share = MB_AT(z, value)[i];

        MB_AT(z, value)[i] = (share + mb_barrier(share & 1) * MB_Q) >> 1;
    }
}

void mb_decompress(uint32_t *z, const uint32_t *x, size_t count)
{
    mb_b2a_modp(z, x, count, 1);
    scale(z, count);
}

void mb_decompress_from_slices(uint32_t *z, const uint32_t *slice, unsigned count)
{
    mb_b2a_modp_from_slices(z, slice, count, 1);
    scale(z, count);
}
#else
/* In the top bit of a power of two, XOR and addition are the same, so nothing needs converting. */
void mb_decompress(uint32_t *z, const uint32_t *x, size_t count)
{
    MB_FOR_WORDS_AND_SHARES(value, count, i, NSHARES) MB_AT(z, value)[i] = (MB_AT(x, value)[i] & 1) * (MB_Q / 2);
}

void mb_decompress_from_slices(uint32_t *z, const uint32_t *slice, unsigned count)
{
    MB_FOR_WORDS_AND_SHARES(value, count, i, NSHARES) MB_AT(z, value)[i] = (slice[i] >> value & 1) * (MB_Q / 2);
}
#endif
