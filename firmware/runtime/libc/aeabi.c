/* The helpers of the Arm run-time ABI that clang calls for our own code. Any other, such as a division,
 * comes from the compiler's library. */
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
