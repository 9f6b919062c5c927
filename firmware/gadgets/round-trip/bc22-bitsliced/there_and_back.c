#include "a2b_modp.h"
#include "b2a_modp.h"
#include "mod_q.h"
#include "round_trip.h"

void mb_round_trip(uint32_t *z, const uint32_t *x, size_t count)
{
    mb_b2a_modp(z, x, count, MB_Q_BITS);
    mb_a2b_modp(z, z, count);
}
