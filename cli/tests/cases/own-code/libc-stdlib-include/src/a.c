#include <stdint.h>
#include <stdlib.h> /* for size_t and NULL only */
volatile uint32_t in = 5;
int bench(void) {
    size_t n = in;
    return n * 3 != 15;
}
