#include "a2b.h"
#include "transpose.h"

/* Turns `bits` slices of arithmetic shares into Boolean shares, in place. bits >= 2. */
void MB_PRIVATE(mb_add_shares)(uint32_t *slices, unsigned bits);

void mb_a2b_to_slices(uint32_t *slices, const uint32_t *x, unsigned count, unsigned bits)
{
    mb_slice(slices, x, count, bits, NSHARES);
    if (NSHARES > 1 && bits > 1)
        MB_PRIVATE(mb_add_shares)(slices, bits);
}
