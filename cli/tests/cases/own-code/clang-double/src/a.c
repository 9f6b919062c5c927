#include <stdint.h>
volatile double d = 1.5;
volatile uint32_t w = 0xf0f1;
volatile uint64_t l = 1ULL << 40;
int bench(void) {
    return (int64_t)(d * d * 4.0) != 9 || __builtin_popcount(w) != 9 || __builtin_ctzll(l) != 40 ||
           __builtin_parity(w) != 1;
}
