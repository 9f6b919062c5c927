/* The helpers of the Arm run-time ABI that clang calls; its wheel comes without them.
 * The divisions take a time that depends on their operands, so they are not for secrets. */
#include <stdint.h>
#include <string.h>

#undef memcpy
#undef memset

#define WITH_ALIGNED_FORMS(name, parameters)                       \
    void name##4 parameters __attribute__((alias(#name)));         \
    void name##8 parameters __attribute__((alias(#name)));         \
    void name parameters

WITH_ALIGNED_FORMS(__aeabi_memcpy, (void *target, const void *source, size_t size))
{
    memcpy(target, source, size);
}

WITH_ALIGNED_FORMS(__aeabi_memmove, (void *target, const void *source, size_t size))
{
    memmove(target, source, size);
}

WITH_ALIGNED_FORMS(__aeabi_memset, (void *target, size_t size, int byte))
{
    memset(target, byte, size);
}

WITH_ALIGNED_FORMS(__aeabi_memclr, (void *target, size_t size))
{
    memset(target, 0, size);
}

static uint64_t join(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

uint64_t __aeabi_llsl(uint64_t value, int by)
{
    uint32_t high = value >> 32, low = (uint32_t)value;

    if (by >= 32)
        return join(low << (by - 32), 0);
    return join(high << by | low >> 1 >> (31 - by), low << by);
}

uint64_t __aeabi_llsr(uint64_t value, int by)
{
    uint32_t high = value >> 32, low = (uint32_t)value;

    if (by >= 32)
        return high >> (by - 32);
    return join(high >> by, low >> by | high << 1 << (31 - by));
}

int64_t __aeabi_lasr(int64_t value, int by)
{
    uint64_t sign = value < 0 ? UINT64_MAX : 0;

    return (int64_t)(__aeabi_llsr((uint64_t)value ^ sign, by) ^ sign);
}

uint64_t mb_divide_unsigned(uint64_t dividend, uint64_t divisor, uint64_t *remainder)
{
    uint64_t rest = 0;

    for (int bit = 0; bit < 64; bit++) {
        int overflow = rest >> 63;
        rest = rest << 1 | dividend >> 63;
        dividend <<= 1;
        if (overflow || rest >= divisor) {
            rest -= divisor;
            dividend |= 1;
        }
    }
    *remainder = rest;
    return dividend;
}

static uint64_t negate_if(int negate, uint64_t value)
{
    return negate ? -value : value;
}

uint64_t mb_divide_signed(int64_t dividend, int64_t divisor, uint64_t *remainder)
{
    uint64_t quotient = mb_divide_unsigned(negate_if(dividend < 0, (uint64_t)dividend),
                                           negate_if(divisor < 0, (uint64_t)divisor), remainder);

    *remainder = negate_if(dividend < 0, *remainder);
    return negate_if((dividend < 0) != (divisor < 0), quotient);
}

/* The quotient returns in r0-r1 and the remainder in r2-r3, which C cannot express. */
#define DIVISION(name, divide)                                     \
    __attribute__((naked)) void name(void)                         \
    {                                                              \
        __asm__("push {r4, lr}\n\tsub sp, #16\n\t"                 \
                "add r4, sp, #8\n\tstr r4, [sp]\n\t"               \
                "bl " #divide "\n\t"                               \
                "ldrd r2, r3, [sp, #8]\n\t"                        \
                "add sp, #16\n\tpop {r4, pc}");                    \
    }

DIVISION(__aeabi_uldivmod, mb_divide_unsigned)
DIVISION(__aeabi_ldivmod, mb_divide_signed)
