/* Clocks of the STM32F405, F407, F415 and F417 (RM0090). */
#include "platform.h"

#define RCC_CR MB_REGISTER(0x40023800)
#define RCC_PLLCFGR MB_REGISTER(0x40023804)
#define RCC_CFGR MB_REGISTER(0x40023808)
#define RCC_AHB2ENR MB_REGISTER(0x40023834)
#define FLASH_ACR MB_REGISTER(0x40023C00)

#define CR_HSEON (1u << 16)
#define CR_HSERDY (1u << 17)
#define CR_HSEBYP (1u << 18)
#define CR_PLLON (1u << 24)
#define CR_PLLRDY (1u << 25)
#define PLLCFGR_FIELDS 0x0F437FFFu
#define PLLCFGR_FROM_HSE (1u << 22)
#define CFGR_APB1_QUARTER (5u << 10)
#define CFGR_APB2_HALF (4u << 13)
#define AHB2ENR_RNGEN (1u << 6)
#define ACR_PREFETCH_AND_CACHES (7u << 8)

#define MHZ 1000000
#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))

#define SOURCE_HZ (MB_HSE_HZ ? MB_HSE_HZ : 16 * MHZ)
/* A core that runs straight from the source still needs the PLL, for the RNG's 48 MHz. */
#define CORE_FROM_PLL (MB_CLOCK_HZ != SOURCE_HZ)
#define PLL_M CEIL_DIV(SOURCE_HZ, 2 * MHZ)
#define PLL_P (MB_CLOCK_HZ >= 96 * MHZ ? 2 : MB_CLOCK_HZ >= 48 * MHZ ? 4 : MB_CLOCK_HZ >= 32 * MHZ ? 6 : 8)
#define VCO_HZ (CORE_FROM_PLL ? MB_CLOCK_HZ * PLL_P : 192 * MHZ)
#define PLL_N (VCO_HZ / (SOURCE_HZ / PLL_M))
#define PLL_Q CEIL_DIV(VCO_HZ, 48 * MHZ)
/* CFGR.SW: 0 is the internal oscillator, 1 the external one, 2 the PLL. */
#define CORE_SOURCE (CORE_FROM_PLL ? 2u : MB_HSE_HZ ? 1u : 0u)

#if VCO_HZ < 100 * MHZ || VCO_HZ > 432 * MHZ
#error "the profile's clock_hz must equal its hse_hz, or lie between 12.5 and 216 MHz"
#endif

void mb_start_clocks(void)
{
    if (MB_HSE_HZ) {
        RCC_CR |= MB_HSE_BYPASS ? CR_HSEBYP : 0;
        RCC_CR |= CR_HSEON;
        mb_wait_for(&RCC_CR, CR_HSERDY, CR_HSERDY);
    }
    RCC_PLLCFGR = (RCC_PLLCFGR & ~PLLCFGR_FIELDS) | PLL_M | PLL_N << 6 | (PLL_P / 2 - 1) << 16 |
                  (MB_HSE_HZ ? PLLCFGR_FROM_HSE : 0) | PLL_Q << 24;
    RCC_CR |= CR_PLLON;
    mb_wait_for(&RCC_CR, CR_PLLRDY, CR_PLLRDY);

    FLASH_ACR = ACR_PREFETCH_AND_CACHES | MB_FLASH_WAIT_STATES;
    RCC_CFGR = CFGR_APB1_QUARTER | CFGR_APB2_HALF;
    RCC_CFGR |= CORE_SOURCE;
    mb_wait_for(&RCC_CFGR, 3u << 2, CORE_SOURCE << 2);
    RCC_AHB2ENR |= AHB2ENR_RNGEN;
    (void)RCC_AHB2ENR; /* the clock needs two bus cycles to arrive */
}
