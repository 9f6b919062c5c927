/* The part of <string.h> that firmware needs, the same under both toolchains. */
#ifndef MB_STRING_H
#define MB_STRING_H

#include <stddef.h>

void *memcpy(void *restrict target, const void *restrict source, size_t size);
void *memmove(void *target, const void *source, size_t size);
void *memset(void *target, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);
size_t strlen(const char *text);

/* Freestanding builds do not otherwise inline small copies. */
#define memcpy(target, source, size) __builtin_memcpy(target, source, size)
#define memset(target, byte, size) __builtin_memset(target, byte, size)

#endif
