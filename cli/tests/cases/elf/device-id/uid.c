#include <stdint.h>
volatile uint32_t serial, kib;
int main(void) {
    serial = *(volatile uint32_t *)0x1FFF7A10;
    kib = *(volatile uint16_t *)0x1FFF7A22;
    return 0;
}
