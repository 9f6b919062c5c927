/* The generator under libopencm3's names, through which masked schemes for pqm4 draw their masks. */
#ifndef MB_LIBOPENCM3_RNG_H
#define MB_LIBOPENCM3_RNG_H

#include <stdbool.h>
#include <stdint.h>

#define RNG_CR (*(volatile uint32_t *)0x50060800)
#define RNG_SR (*(volatile uint32_t *)0x50060804)
#define RNG_DR (*(volatile uint32_t *)0x50060808)
#define RNG_CR_RNGEN (1u << 2)
#define RNG_SR_DRDY (1u << 0)
#define RNG_SR_CECS (1u << 1)
#define RNG_SR_SECS (1u << 2)
#define RNG_SR_CEIS (1u << 5)
#define RNG_SR_SEIS (1u << 6)

uint32_t rng_get_random_blocking(void);

#endif
