#include <stdint.h>
uint32_t x[NSHARES][1], other[NSHARES][1];
volatile uint32_t out;
int miswired(void) {
    out = other[0][0] ^ other[1][0];
    return 0;
}
