#include "round_trip.h"

uint32_t mb_x[MB_WORDS(MB_BATCH)], mb_z[MB_WORDS(MB_BATCH)];

int mb_op_run(void)
{
    mb_round_trip(mb_z, mb_x, MB_BATCH);
    return 0;
}
