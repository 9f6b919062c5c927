#include <string.h>
char a[16] = "abcdef", b[16];
struct big {
    int v[40];
} x, y;
int bench(void) {
    memmove(a + 1, a, 6);
    y = x;
    strcpy(b, a);
    return strlen(a) != 7 || strcmp(a, b) || !memchr(a, 'f', 8);
}
