#include "binomial.h"

#if MB_NOISE_SECRET
#define ETA MB_ETA1
#else
#define ETA MB_ETA2
#endif
#define BLOCKS ((MB_BATCH + MB_BLOCK - 1) / MB_BLOCK)

uint32_t mb_x[MB_WORDS(BLOCKS * MB_BINOMIAL_WORDS(ETA))], mb_z[MB_WORDS(MB_BATCH)];

int mb_op_run(void)
{
    for (unsigned first = 0; first < MB_BATCH; first += MB_BLOCK) {
        const uint32_t *bits = MB_AT(mb_x, first / MB_BLOCK * MB_BINOMIAL_WORDS(ETA));
        mb_binomial(MB_AT(mb_z, first), bits, mb_min(MB_BATCH - first, MB_BLOCK), ETA);
    }
    return 0;
}
