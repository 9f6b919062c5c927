#include <stdint.h>
extern uint32_t _estack, _sdata[], _edata[], _sidata[], _sbss[], _ebss[], _sccm[], _eccm[], _siccm[];
extern void (*__init_array_start[])(void), (*__init_array_end[])(void);
int main(void);
volatile uint32_t ticks;
static void tick(void) { ticks++; }
static void stop(void) {
    for (;;) {
    }
}
void Reset_Handler(void) {
    *(volatile uint32_t *)0xE000ED88 |= 0xF << 20;
    for (volatile uint32_t *d = _sdata, *s = _sidata; d < _edata;) *d++ = *s++;
    for (volatile uint32_t *d = _sccm, *s = _siccm; d < _eccm;) *d++ = *s++;
    for (volatile uint32_t *d = _sbss; d < _ebss;) *d++ = 0;
    for (void (**f)(void) = __init_array_start; f < __init_array_end; f++) (*f)();
    main();
    for (;;) {
    }
}
__attribute__((section(".isr_vector"), used)) static void *const vectors[16] = {&_estack, Reset_Handler, stop, stop,
                                                                                [15] = tick};
int _write(int fd, const char *p, int n) {
    *(volatile uint32_t *)0x40023840 |= 1 << 17;
    *(volatile uint32_t *)0x4000440C = 0x2008;
    for (int i = 0; i < n; i++) {
        while (!(*(volatile uint32_t *)0x40004400 & 0x80)) {
        }
        *(volatile uint32_t *)0x40004404 = p[i];
    }
    return n;
}
