/* Clocks of the STM32F405, F407, F415 and F417 (RM0090). */
#include "platform.h"

#define RCC_CR MB_REGISTER(0x40023800)
#define RCC_CR_HSEON (1u << 16)
#define RCC_CR_HSERDY (1u << 17)
#define RCC_CR_HSEBYP (1u << 18)
#define RCC_CR_PLLON (1u << 24)
#define RCC_CR_PLLRDY (1u << 25)
#define RCC_PLLCFGR MB_REGISTER(0x40023804)
#define RCC_PLLCFGR_PLLM (63u << 0)
#define RCC_PLLCFGR_PLLN (511u << 6)
#define RCC_PLLCFGR_PLLP (3u << 16)
#define RCC_PLLCFGR_PLLSRC (1u << 22)
#define RCC_PLLCFGR_PLLQ (15u << 24)
#define RCC_CFGR MB_REGISTER(0x40023808)
#define RCC_CFGR_SW (3u << 0)
#define RCC_CFGR_SWS (3u << 2)
#define RCC_CFGR_PPRE1 (7u << 10)
#define RCC_CFGR_PPRE2 (7u << 13)
#define RCC_AHB2ENR MB_REGISTER(0x40023834)
#define RCC_AHB2ENR_RNGEN (1u << 6)
#define FLASH_ACR MB_REGISTER(0x40023C00)
#define FLASH_ACR_LATENCY (7u << 0)
#define FLASH_ACR_PRFTEN (1u << 8)
#define FLASH_ACR_ICEN (1u << 9)
#define FLASH_ACR_DCEN (1u << 10)

/* Values of PPRE1 and PPRE2. */
#define APB_HALF 4
#define APB_QUARTER 5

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

static void start_pll(void)
{
    /* The other bits are reserved, and must keep their values. */
    const uint32_t fields =
        RCC_PLLCFGR_PLLM | RCC_PLLCFGR_PLLN | RCC_PLLCFGR_PLLP | RCC_PLLCFGR_PLLSRC | RCC_PLLCFGR_PLLQ;

    RCC_PLLCFGR = (RCC_PLLCFGR & ~fields) | MB_FIELD(RCC_PLLCFGR_PLLM, PLL_M) |
                  MB_FIELD(RCC_PLLCFGR_PLLN, PLL_N) | MB_FIELD(RCC_PLLCFGR_PLLP, PLL_P / 2 - 1) |
                  (MB_HSE_HZ ? RCC_PLLCFGR_PLLSRC : 0) | MB_FIELD(RCC_PLLCFGR_PLLQ, PLL_Q);
    RCC_CR |= RCC_CR_PLLON;
    mb_await_clock(MB_CLOCK_PLL, &RCC_CR, RCC_CR_PLLRDY, RCC_CR_PLLRDY);
}

void mb_start_platform(void)
{
    if (MB_HSE_HZ) {
        RCC_CR |= MB_HSE_BYPASS ? RCC_CR_HSEBYP : 0;
        RCC_CR |= RCC_CR_HSEON;
        mb_await_clock(MB_CLOCK_EXTERNAL, &RCC_CR, RCC_CR_HSERDY, RCC_CR_HSERDY);
    }
    start_pll();

    FLASH_ACR = FLASH_ACR_PRFTEN | FLASH_ACR_ICEN | FLASH_ACR_DCEN | MB_FLASH_WAIT_STATES;
    mb_await_clock(MB_CLOCK_FLASH_LATENCY, &FLASH_ACR, FLASH_ACR_LATENCY,
                   MB_FLASH_WAIT_STATES & FLASH_ACR_LATENCY);
    RCC_CFGR = MB_FIELD(RCC_CFGR_PPRE1, APB_QUARTER) | MB_FIELD(RCC_CFGR_PPRE2, APB_HALF);
    RCC_CFGR |= MB_FIELD(RCC_CFGR_SW, CORE_SOURCE);
    mb_await_clock(MB_CLOCK_SWITCH, &RCC_CFGR, RCC_CFGR_SWS, MB_FIELD(RCC_CFGR_SWS, CORE_SOURCE));

    RCC_AHB2ENR |= RCC_AHB2ENR_RNGEN;
    (void)RCC_AHB2ENR; /* the clock needs two bus cycles to arrive */
    mb_start_rng();
}
