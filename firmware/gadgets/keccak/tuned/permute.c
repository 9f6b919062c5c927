#include "collected.h"
#include "iota.h"

void MB_PRIVATE(mb_keccak_theta_rho_pi)(uint32_t *mixed, const uint32_t *state, uint32_t *masks);
void MB_PRIVATE(mb_keccak_chi)(uint32_t *state, const uint32_t *mixed, const uint32_t *masks);

void mb_keccak_permute(uint32_t *state)
{
    MB_LOCAL(mixed, MB_KECCAK_WORDS + (COLLECTED ? HALF_ROWS : 0));
    uint32_t *masks = MB_AT(mixed, MB_KECCAK_WORDS);

    for (unsigned round = 0; round < ROUNDS; round++) {
        MB_PRIVATE(mb_keccak_theta_rho_pi)(mixed, state, masks);
        MB_PRIVATE(mb_keccak_chi)(state, mixed, masks);
        iota(state, round);
    }
}
