#include "block_by_block.h"
#include "mod_q_carry_save.h"

MB_INLINE void add_block(uint32_t *z, const uint32_t *x, const uint32_t *y, unsigned count, unsigned shares)
{
    static const uint32_t complement[NSHARES] = {MB_Q_COMPLEMENT};
    uint32_t sums[MB_WORDS(MB_BLOCK)], carries[MB_WORDS(MB_BLOCK)];

    for (unsigned i = 0; i < count; i++)
        mb_carry_save(MB_AT(sums, i), MB_AT(carries, i), complement, MB_AT(x, i), MB_AT(y, i), shares);
    mb_resolve_carry_save(z, sums, carries, count, shares);
}
