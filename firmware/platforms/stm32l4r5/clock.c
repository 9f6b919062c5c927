/* Clocks of the STM32L4R5 (RM0432). The core runs from HSI16, and the RNG from HSI48. */
#include "platform.h"

#define RCC_CR MB_REGISTER(0x40021000)
#define RCC_CFGR MB_REGISTER(0x40021008)
#define RCC_PLLCFGR MB_REGISTER(0x4002100C)
#define RCC_AHB2ENR MB_REGISTER(0x4002104C)
#define RCC_APB1ENR1 MB_REGISTER(0x40021058)
#define RCC_CCIPR MB_REGISTER(0x40021088)
#define RCC_CRRCR MB_REGISTER(0x40021098)
#define FLASH_ACR MB_REGISTER(0x40022000)
#define PWR_CR5 MB_REGISTER(0x40007080)

#define CR_HSION (1u << 8)
#define CR_HSIRDY (1u << 10)
#define CR_PLLON (1u << 24)
#define CR_PLLRDY (1u << 25)
#define CFGR_FROM_HSI16 1u
#define CFGR_FROM_PLL 3u
#define CFGR_AHB_HALF (8u << 4)
#define PLLCFGR_FROM_HSI16 2u
#define PLLCFGR_REN (1u << 24)
#define AHB2ENR_RNGEN (1u << 18)
#define APB1ENR1_PWREN (1u << 28)
#define CCIPR_CLK48SEL (3u << 26)
#define CRRCR_HSI48ON 1u
#define CRRCR_HSI48RDY 2u
#define CR5_R1MODE (1u << 8)
#define ACR_PREFETCH_AND_CACHES (7u << 8)

#define MHZ 1000000
#define HSI_HZ (16 * MHZ)
#define PLL_M 4
#define PLL_R (MB_CLOCK_HZ >= 32 * MHZ ? 2 : MB_CLOCK_HZ >= 16 * MHZ ? 4 : 8)
#define PLL_N (MB_CLOCK_HZ * PLL_R / (HSI_HZ / PLL_M))

#if MB_CLOCK_HZ < 8 * MHZ || MB_CLOCK_HZ > 120 * MHZ
#error "the profile's clock_hz must lie between 8 and 120 MHz"
#endif

static void switch_core_to(uint32_t source, uint32_t prescaler)
{
    RCC_CFGR = source | prescaler;
    mb_wait_for(&RCC_CFGR, 3u << 2, source << 2);
}

static void run_from_pll(void)
{
    RCC_PLLCFGR = PLLCFGR_FROM_HSI16 | (PLL_M - 1) << 4 | PLL_N << 8 | PLLCFGR_REN | (PLL_R / 2 - 1) << 25;
    RCC_CR |= CR_PLLON;
    mb_wait_for(&RCC_CR, CR_PLLRDY, CR_PLLRDY);
    if (MB_CLOCK_HZ > 80 * MHZ) {
        /* Boost mode, entered by way of a microsecond at half speed. */
        RCC_APB1ENR1 |= APB1ENR1_PWREN;
        (void)RCC_APB1ENR1;
        PWR_CR5 &= ~CR5_R1MODE;
        switch_core_to(CFGR_FROM_PLL, CFGR_AHB_HALF);
        for (volatile int wait = 0; wait < 60; wait++) {
        }
    }
    switch_core_to(CFGR_FROM_PLL, 0);
}

void mb_start_clocks(void)
{
    FLASH_ACR = ACR_PREFETCH_AND_CACHES | MB_FLASH_WAIT_STATES;
    RCC_CR |= CR_HSION;
    mb_wait_for(&RCC_CR, CR_HSIRDY, CR_HSIRDY);
    if (MB_CLOCK_HZ == HSI_HZ)
        switch_core_to(CFGR_FROM_HSI16, 0);
    else
        run_from_pll();

    RCC_CRRCR |= CRRCR_HSI48ON;
    mb_wait_for(&RCC_CRRCR, CRRCR_HSI48RDY, CRRCR_HSI48RDY);
    RCC_CCIPR &= ~CCIPR_CLK48SEL;
    RCC_AHB2ENR |= AHB2ENR_RNGEN;
    (void)RCC_AHB2ENR; /* the clock needs two bus cycles to arrive */
}
