#include "rounds.h"

void MB_PRIVATE(mb_keccak_chi)(uint32_t *state, const uint32_t *mixed);

MB_INLINE void chi(uint32_t *restrict state, const uint32_t *restrict mixed)
{
    MB_PRIVATE(mb_keccak_chi)(state, mixed);
}
