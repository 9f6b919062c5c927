#include <assert.h>
#include <stdint.h>
static_assert(sizeof(uint32_t) == 4, "word");
volatile uint32_t in = 5;
int bench(void) {
    assert(in < 9);
    return in * 3 != 15;
}
