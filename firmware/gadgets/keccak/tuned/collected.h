/* The generator would idle through the linear steps, and chi would then wait for it. So a few masks are collected
 * after each share's linear steps but the last's, by when the generator has filled its own buffer again.
 * With two shares chi hardly waits, and with more than four its rows of pairs are a subroutine. */
#ifndef MB_KECCAK_COLLECTED_H
#define MB_KECCAK_COLLECTED_H

#define HALF_ROWS 10

/* For each half of a row. */
#if defined(MB_RNG_IS_BUFFERED) && NSHARES >= 3 && NSHARES <= 4
#define COLLECTED (NSHARES - 1)
#else
#define COLLECTED 0
#endif

#endif
