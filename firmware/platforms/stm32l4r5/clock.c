/* Clocks of the STM32L4R5 (RM0432). The core runs from HSI16, and the RNG from HSI48. */
#include "platform.h"

#define RCC_CR MB_REGISTER(0x40021000)
#define RCC_CR_HSION (1u << 8)
#define RCC_CR_HSIRDY (1u << 10)
#define RCC_CR_PLLON (1u << 24)
#define RCC_CR_PLLRDY (1u << 25)
#define RCC_CFGR MB_REGISTER(0x40021008)
#define RCC_CFGR_SW (3u << 0)
#define RCC_CFGR_SWS (3u << 2)
#define RCC_CFGR_HPRE (15u << 4)
#define RCC_PLLCFGR MB_REGISTER(0x4002100C)
#define RCC_PLLCFGR_PLLSRC (3u << 0)
#define RCC_PLLCFGR_PLLM (15u << 4)
#define RCC_PLLCFGR_PLLN (127u << 8)
#define RCC_PLLCFGR_PLLREN (1u << 24)
#define RCC_PLLCFGR_PLLR (3u << 25)
#define RCC_AHB2ENR MB_REGISTER(0x4002104C)
#define RCC_AHB2ENR_RNGEN (1u << 18)
#define RCC_APB1ENR1 MB_REGISTER(0x40021058)
#define RCC_APB1ENR1_PWREN (1u << 28)
#define RCC_CCIPR MB_REGISTER(0x40021088)
#define RCC_CCIPR_CLK48SEL (3u << 26)
#define RCC_CRRCR MB_REGISTER(0x40021098)
#define RCC_CRRCR_HSI48ON (1u << 0)
#define RCC_CRRCR_HSI48RDY (1u << 1)
#define FLASH_ACR MB_REGISTER(0x40022000)
#define FLASH_ACR_LATENCY (15u << 0)
#define FLASH_ACR_PRFTEN (1u << 8)
#define FLASH_ACR_ICEN (1u << 9)
#define FLASH_ACR_DCEN (1u << 10)
#define PWR_CR5 MB_REGISTER(0x40007080)
#define PWR_CR5_R1MODE (1u << 8)

/* Values of SW, HPRE and PLLSRC. */
#define CORE_FROM_HSI16 1
#define CORE_FROM_PLL 3
#define AHB_UNDIVIDED 0
#define AHB_HALF 8
#define PLL_FROM_HSI16 2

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
    RCC_CFGR = MB_FIELD(RCC_CFGR_SW, source) | MB_FIELD(RCC_CFGR_HPRE, prescaler);
    mb_await_clock(MB_CLOCK_SWITCH, &RCC_CFGR, RCC_CFGR_SWS, MB_FIELD(RCC_CFGR_SWS, source));
}

static void run_from_pll(void)
{
    RCC_PLLCFGR = MB_FIELD(RCC_PLLCFGR_PLLSRC, PLL_FROM_HSI16) | MB_FIELD(RCC_PLLCFGR_PLLM, PLL_M - 1) |
                  MB_FIELD(RCC_PLLCFGR_PLLN, PLL_N) | MB_FIELD(RCC_PLLCFGR_PLLR, PLL_R / 2 - 1) |
                  RCC_PLLCFGR_PLLREN;
    RCC_CR |= RCC_CR_PLLON;
    mb_await_clock(MB_CLOCK_PLL, &RCC_CR, RCC_CR_PLLRDY, RCC_CR_PLLRDY);
    if (MB_CLOCK_HZ > 80 * MHZ) {
        /* Boost mode, entered by way of a microsecond at half speed. */
        RCC_APB1ENR1 |= RCC_APB1ENR1_PWREN;
        (void)RCC_APB1ENR1;
        PWR_CR5 &= ~PWR_CR5_R1MODE;
        switch_core_to(CORE_FROM_PLL, AHB_HALF);
        for (volatile int wait = 0; wait < 60; wait++) {
        }
    }
    switch_core_to(CORE_FROM_PLL, AHB_UNDIVIDED);
}

void mb_start_platform(void)
{
    FLASH_ACR = FLASH_ACR_PRFTEN | FLASH_ACR_ICEN | FLASH_ACR_DCEN | MB_FLASH_WAIT_STATES;
    mb_await_clock(MB_CLOCK_FLASH_LATENCY, &FLASH_ACR, FLASH_ACR_LATENCY, MB_FLASH_WAIT_STATES);
    RCC_CR |= RCC_CR_HSION;
    mb_await_clock(MB_CLOCK_INTERNAL, &RCC_CR, RCC_CR_HSIRDY, RCC_CR_HSIRDY);
    if (MB_CLOCK_HZ == HSI_HZ)
        switch_core_to(CORE_FROM_HSI16, AHB_UNDIVIDED);
    else
        run_from_pll();

    RCC_CRRCR |= RCC_CRRCR_HSI48ON;
    mb_await_clock(MB_CLOCK_RNG, &RCC_CRRCR, RCC_CRRCR_HSI48RDY, RCC_CRRCR_HSI48RDY);
    RCC_CCIPR &= ~RCC_CCIPR_CLK48SEL; /* selects HSI48 */
    RCC_AHB2ENR |= RCC_AHB2ENR_RNGEN;
    (void)RCC_AHB2ENR; /* the clock needs two bus cycles to arrive */
    mb_start_rng();
}
