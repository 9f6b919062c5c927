/* What each folder of platforms/ provides. The builder defines MB_CLOCK_HZ, MB_HSE_HZ,
 * MB_HSE_BYPASS and MB_FLASH_WAIT_STATES from the profile.
 *
 * Registers and their fields have the names of ST's headers, which lets a test check them. */
#ifndef MB_PLATFORM_H
#define MB_PLATFORM_H

#include "core.h"

/* Sets the flash latency and the core clock, and starts the RNG if the chip has one. */
void mb_start_platform(void);

typedef enum {
    MB_CLOCK_EXTERNAL = 1,
    MB_CLOCK_INTERNAL,
    MB_CLOCK_PLL,
    MB_CLOCK_FLASH_LATENCY,
    MB_CLOCK_SWITCH,
    MB_CLOCK_RNG,
} mb_clock_t;

/* Returns once the field has the value. If it never does, tells the host which clock failed, and stops. */
void mb_await_clock(mb_clock_t clock, volatile uint32_t *address, uint32_t mask, uint32_t value);
/* For an RNG that has both its clocks. One that stays in error keeps its flags, for the host to read. */
void mb_start_rng(void);

#endif
