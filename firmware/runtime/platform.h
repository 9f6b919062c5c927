/* What each folder of platforms/ provides. The builder defines MB_CLOCK_HZ, MB_HSE_HZ,
 * MB_HSE_BYPASS and MB_FLASH_WAIT_STATES from the profile. */
#ifndef MB_PLATFORM_H
#define MB_PLATFORM_H

#include <stdint.h>

#define MB_REGISTER(address) (*(volatile uint32_t *)(address))

/* Sets the flash latency and the core clock, and gives the RNG its bus and kernel clocks. */
void mb_start_clocks(void);

static inline void mb_wait_for(volatile uint32_t *address, uint32_t mask, uint32_t value)
{
    while ((*address & mask) != value) {
    }
}

#endif
