/* The random number generator, which the STM32F4 and STM32L4+ have at the same address. */
#ifndef MB_RNG_H
#define MB_RNG_H

#define MB_RNG_BASE 0x50060800
#define MB_RNG_CR 0
#define MB_RNG_SR 4
#define MB_RNG_DR 8
#define MB_RNG_ENABLE 4 /* CR.RNGEN */
#define MB_RNG_READY 1  /* SR.DRDY, and no error flag */

#ifndef __ASSEMBLER__
#include <stdint.h>

uint32_t mb_prng_next(void);
#endif

#endif
