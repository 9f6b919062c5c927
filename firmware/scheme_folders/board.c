/* What a scheme folder expects of its board. Each function gives way to the folder's own. */
#include <bytes.h>
#include <core.h>
#include <hal.h>
#include <libopencm3/stm32/rng.h>
#include <maskbench.h>
#include <randombytes.h>

#define WEAK __attribute__((weak))

/* From the host, so that keys are those of a reference, and the same on every target. */
struct {
    uint32_t size, used;
    uint8_t bytes[128];
} mb_coins;

/* The coins take the place of the first words, which are drawn all the same, and so are counted. */
static int fill(uint8_t *output, size_t size) {
    uint32_t word = 0, used = mb_coins.used;

    for (size_t index = 0; index < size; index++, used++, word >>= 8) {
        if (index % 4 == 0) word = mb_random();
        output[index] = used < mb_coins.size ? mb_coins.bytes[used] : (uint8_t)word;
    }
    mb_coins.used = used;
    return 0;
}

/* Masks may come this way too, so beyond the coins it takes whole words. */
WEAK int randombytes(uint8_t *output, size_t size) {
    if (mb_coins.used < mb_coins.size) return fill(output, size);
    for (; size >= 4; size -= 4, output += 4) mb_store_word(output, mb_random());
    return size ? fill(output, size) : 0;
}

int PQCLEAN_randombytes(uint8_t *output, size_t size) __attribute__((weak, alias("randombytes")));

WEAK uint32_t rng_get_random_blocking(void) { return mb_random(); }

WEAK void hal_setup(enum clock_mode clock) { (void)clock; }

WEAK void hal_send_str(const char *text) { (void)text; }

WEAK uint64_t hal_get_time(void) { return MB_REGISTER(MB_DWT_CYCCNT_ADDRESS); }
