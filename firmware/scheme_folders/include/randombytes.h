/* For a scheme folder that has no common/ beside it. */
#ifndef MB_RANDOMBYTES_H
#define MB_RANDOMBYTES_H

#include <stddef.h>
#include <stdint.h>

/* Draws one word from the run's generator for every four bytes, and returns 0. */
int randombytes(uint8_t *output, size_t size);

#endif
