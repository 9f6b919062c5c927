#include <stdint.h>
#include <stdlib.h>
int bench(void) {
    volatile uint64_t *s = malloc(200);
    if (!s) exit(3);
    s[3] = 7;
    int bad = s[3] != 7;
    free((void *)s);
    return bad;
}
