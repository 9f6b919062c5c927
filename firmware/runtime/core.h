/* The registers of the Cortex-M4 itself, named as in CMSIS (ARMv7-M Architecture Reference Manual). */
#ifndef MB_CORE_H
#define MB_CORE_H

#define MB_DWT_CYCCNT_ADDRESS 0xE0001004

#ifndef __ASSEMBLER__
#include <stdint.h>

#define MB_REGISTER(address) (*(volatile uint32_t *)(address))
/* `value`, moved to where the field `mask` is. */
#define MB_FIELD(mask, value) ((value) * ((mask) & -(mask)))

#define SCB_VTOR MB_REGISTER(0xE000ED08)
#define SCB_CFSR MB_REGISTER(0xE000ED28)
#define SCB_CFSR_DACCVIOL (1u << 1)
#define SCB_CFSR_MMARVALID (1u << 7)
#define SCB_HFSR MB_REGISTER(0xE000ED2C)
#define SCB_HFSR_FORCED (1u << 30)
#define SCB_MMFAR MB_REGISTER(0xE000ED34)
#define SCB_BFAR MB_REGISTER(0xE000ED38)
#define SCB_CPACR MB_REGISTER(0xE000ED88)
#define SCB_CPACR_CP10_CP11 (15u << 20)

#define MPU_CTRL MB_REGISTER(0xE000ED94)
#define MPU_CTRL_ENABLE (1u << 0)
#define MPU_CTRL_PRIVDEFENA (1u << 2)
#define MPU_RNR MB_REGISTER(0xE000ED98)
#define MPU_RBAR MB_REGISTER(0xE000ED9C)
#define MPU_RASR MB_REGISTER(0xE000EDA0)
#define MPU_RASR_ENABLE (1u << 0)
#define MPU_RASR_SIZE (31u << 1)
#define MPU_RASR_XN (1u << 28)

#define CoreDebug_DEMCR MB_REGISTER(0xE000EDFC)
#define CoreDebug_DEMCR_TRCENA (1u << 24)
#define DWT_CTRL MB_REGISTER(0xE0001000)
#define DWT_CTRL_CYCCNTENA (1u << 0)

/* What the core pushes on taking an exception. */
typedef struct {
    uint32_t r0_to_r3[4], r12, lr, pc, xpsr;
} mb_exception_frame;

/* What follows sees the effect of a write to one of the registers above. */
static inline void mb_synchronise(void)
{
    __asm__ volatile("dsb\n\tisb" ::: "memory");
}
#endif

#endif
