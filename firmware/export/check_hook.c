/* The hook under which an exported library is checked. It reads the chip's generator. */
#include <maskbench.h>

#if HARSH
/* Takes every liberty that the calling convention allows, and insists on the stack's alignment. */
__attribute__((used)) static uint32_t draw(void)
{
    return mb_random();
}

__attribute__((naked)) uint32_t HOOK(void)
{
    __asm__("mov r0, sp\n\ttst r0, #7\n\tbeq 1f\n\tudf #0\n"
            "1:\tpush {r4, lr}\n\tbl draw\n\t"
            "mov r1, r0\n\tmov r2, r0\n\tmov r3, r0\n\tmov r12, r0\n\t"
            ".irp pair, 0, 1, 2, 3, 4, 5, 6, 7\n\tvmov d\\pair, r0, r0\n\t.endr\n\t"
            "pop {r4, pc}");
}
#else
uint32_t HOOK(void)
{
    return mb_random();
}
#endif
