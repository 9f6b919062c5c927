#include <stdint.h>
#include <string.h>

#undef memcpy
#undef memset

/* The Cortex-M4 loads and stores single words at any address. */
typedef uint32_t __attribute__((may_alias, aligned(1))) loose_word;

/* Keeps the compiler from turning a loop back into a call of the function that it is in. */
#define OPAQUE(pointer) __asm__("" : "+r"(pointer))

void *memcpy(void *restrict target, const void *restrict source, size_t size)
{
    uint8_t *to = target;
    const uint8_t *from = source;

    for (; size >= 16; size -= 16, to += 16, from += 16) {
        const loose_word *words = (const loose_word *)from;
        uint32_t a = words[0], b = words[1], c = words[2], d = words[3];
        ((loose_word *)to)[0] = a;
        ((loose_word *)to)[1] = b;
        ((loose_word *)to)[2] = c;
        ((loose_word *)to)[3] = d;
        OPAQUE(to);
    }
    for (; size >= 4; size -= 4, to += 4, from += 4) {
        *(loose_word *)to = *(const loose_word *)from;
        OPAQUE(to);
    }
    for (; size; size--) {
        *to++ = *from++;
        OPAQUE(to);
    }
    return target;
}

void *memmove(void *target, const void *source, size_t size)
{
    uint8_t *to = target;
    const uint8_t *from = source;

    for (size_t i = 0; i < size; i++) {
        size_t at = to < from ? i : size - 1 - i;
        to[at] = from[at];
        OPAQUE(to);
    }
    return target;
}

void *memset(void *target, int byte, size_t size)
{
    uint8_t *to = target;
    uint32_t word = (uint8_t)byte * 0x01010101u;

    for (; size >= 16; size -= 16, to += 16) {
        ((loose_word *)to)[0] = word;
        ((loose_word *)to)[1] = word;
        ((loose_word *)to)[2] = word;
        ((loose_word *)to)[3] = word;
        OPAQUE(to);
    }
    for (; size >= 4; size -= 4, to += 4) {
        *(loose_word *)to = word;
        OPAQUE(to);
    }
    for (; size; size--) {
        *to++ = (uint8_t)word;
        OPAQUE(to);
    }
    return target;
}

/* Stops at the first difference, so it is not for secrets. */
int memcmp(const void *left, const void *right, size_t size)
{
    const uint8_t *a = left, *b = right;

    for (; size; size--, a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

size_t strlen(const char *text)
{
    const char *end = text;

    while (*end) {
        end++;
        OPAQUE(end);
    }
    return (size_t)(end - text);
}
