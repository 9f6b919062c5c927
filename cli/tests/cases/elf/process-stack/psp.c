#include <stdint.h>
static uint64_t thread_stack[256];
__attribute__((noinline)) int deep(void) {
    volatile uint32_t a[100];
    for (int i = 0; i < 100; i++) a[i] = i;
    return a[7];
}
__attribute__((noinline)) void thread(void) {
    deep();
    for (;;) {
    }
}
int main(void) {
    __asm__ volatile("msr psp, %0\n movs r1, #2\n msr control, r1\n isb\n b thread" ::"r"(thread_stack + 256) : "r1");
    return 0;
}
