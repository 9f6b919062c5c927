/* The board as pqm4's schemes know it. */
#ifndef MB_HAL_H
#define MB_HAL_H

#include <stdint.h>
#include <stdlib.h>

enum clock_mode { CLOCK_FAST, CLOCK_BENCHMARK };

/* Does nothing: the profile sets the clock. */
void hal_setup(enum clock_mode clock);
/* Drops the text. */
void hal_send_str(const char *text);
/* The cycle counter. */
uint64_t hal_get_time(void);

#endif
