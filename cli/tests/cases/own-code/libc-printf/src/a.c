#include <stdio.h>
volatile int in = 5;
int bench(void) {
    if (in != 5) {
        printf("bad %d\n", in);
        return 1;
    }
    return 0;
}
