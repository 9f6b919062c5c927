/* The random number generator, which the STM32F4 and STM32L4+ have at the same address. */
#ifndef MB_RNG_H
#define MB_RNG_H

#define MB_RNG_BASE 0x50060800
#define MB_RNG_CR 0
#define MB_RNG_SR 4
#define MB_RNG_DR 8
#define MB_RNG_ENABLE 4 /* CR.RNGEN */
#define MB_RNG_READY 1  /* SR.DRDY, and no error flag */

/* The build defines MB_RNG_IS_BUFFERED for a generator that keeps several words ready, as the STM32L4+ does. */

/* A seed error between the poll and the read makes DR give zero, so a draw compares its word with zero
 * and starts again by this branch. MB_RNG_POLL_SUFFICES drops the test, for the STM32F4. */
#ifdef MB_RNG_ZERO_CONTROL
#define MB_RNG_REDRAW blo /* never taken: the leakage control keeps its zeros, at the same cost */
#else
#define MB_RNG_REDRAW beq
#endif

#ifndef __ASSEMBLER__
#include <stdint.h>

uint32_t mb_prng_next(void);
#endif

#endif
