#include <assert.h>
volatile int v = 1;
int main(void) {
    assert(v == 2);
    return 0;
}
