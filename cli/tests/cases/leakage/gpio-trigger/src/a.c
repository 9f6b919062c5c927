#include <maskbench.h>
#define BSRR (*(volatile uint32_t *)0x40020018)
uint32_t x[NSHARES][1];
volatile uint32_t out;
MB_NOINLINE void gadget(void) { out = x[0][0] ^ x[1][0]; }
int bench(void) {
    BSRR = 1 << 12;
    gadget();
    BSRR = 1 << 28;
    return 0;
}
