"""Where each chip family keeps its peripherals, and how its clock tree works (RM0090, RM0432)."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from maskbench_core.chips.profiles import GENERIC_PLATFORM, NOMINAL_RNG_HZ

Registers = Mapping[int, int]

_SLOT_BYTES = 0x400
_HSI_HZ = 16_000_000
_CORE_PERIPHERALS = {
    0xE0000: "ITM",
    0xE0001: "DWT",
    0xE0002: "FPB",
    0xE000E: "SCS",
    0xE0040: "TPIU",
    0xE0042: "DBGMCU",
}


@dataclass(frozen=True)
class Platform:
    names: dict[int, str]
    reset_values: dict[int, int]
    #: By register: pairs of a bit that requests something, and the bit that says it is ready.
    acknowledged: dict[int, Sequence[tuple[int, int]]]
    flash_acr: int = 0
    uart_status: int = 0
    uart_transmit: int = 0
    #: The status of a UART that can send, and has received nothing.
    uart_idle: int = 0
    #: By the start of a peripheral's name: the offsets of what only the real one could give, such as a count.
    results: Mapping[str, Collection[int]] = field(default_factory=dict)
    #: The offsets at which bit 0 starts a transfer.
    dma_controls: Collection[int] = ()
    #: These take the external clock's frequency too.
    core_hz: Callable[[Registers, int], int] | None = None
    #: Whether the RNG has its bus clock, and whether it has one of its own that it can work with.
    rng_clocks: Callable[[Registers, int], tuple[bool, bool]] | None = None
    #: The RNG's own clock, 0 while it is off. None where it is not followed.
    rng_hz: Callable[[Registers, int], int] | None = None


def peripheral_at(platform: Platform, address: int) -> tuple[str, int]:
    """Its name, empty if there is none, and the offset in it."""
    if name := _CORE_PERIPHERALS.get(address >> 12):
        return name, address & 0xFFF
    offset = address % _SLOT_BYTES
    return platform.names.get(address - offset, ""), offset


def _slots(rows: dict[int, str]) -> dict[int, str]:
    """Each row names consecutive slots, with a dash for a gap."""
    return {
        base + position * _SLOT_BYTES: name
        for base, row in rows.items()
        for position, name in enumerate(row.split())
        if name != "-"
    }


def _bits(value: int, low: int, width: int) -> int:
    return value >> low & (1 << width) - 1


def _after_ahb_prescaler(hz: int, cfgr: int) -> int:
    divisors = (*[1] * 8, 2, 4, 8, 16, 64, 128, 256, 512)
    return hz // divisors[_bits(cfgr, 4, 4)]


_F4_RCC = 0x4002_3800
_F4_PLLCFGR, _F4_CFGR = _F4_RCC + 4, _F4_RCC + 8


def _f4_vco_hz(pll: int, hse_hz: int) -> int:
    return (hse_hz if _bits(pll, 22, 1) else _HSI_HZ) * _bits(pll, 6, 9) // max(_bits(pll, 0, 6), 1)


def _f4_core_hz(registers: Registers, hse_hz: int) -> int:
    cfgr, pll = registers.get(_F4_CFGR, 0), registers[_F4_PLLCFGR]
    from_pll = _f4_vco_hz(pll, hse_hz) // (2 * _bits(pll, 16, 2) + 2)
    return _after_ahb_prescaler((_HSI_HZ, hse_hz, from_pll, 0)[cfgr & 3], cfgr)


def _f4_rng_hz(registers: Registers, hse_hz: int) -> int:
    pll = registers[_F4_PLLCFGR]
    return _f4_vco_hz(pll, hse_hz) // max(_bits(pll, 24, 4), 1) * _bits(registers[_F4_RCC], 24, 1)


def _f4_rng_clocks(registers: Registers, hse_hz: int) -> tuple[bool, bool]:
    hz = _f4_rng_hz(registers, hse_hz)
    return bool(_bits(registers.get(_F4_RCC + 0x34, 0), 6, 1)), 0 < hz <= NOMINAL_RNG_HZ


_L4_RCC = 0x4002_1000
_L4_CFGR, _L4_PLLCFGR = _L4_RCC + 8, _L4_RCC + 0xC
_MSI_KHZ = (100, 200, 400, 800, 1000, 2000, 4000, 8000, 16000, 24000, 32000, 48000, 0, 0, 0, 0)


def _l4_core_hz(registers: Registers, hse_hz: int) -> int:
    cr, cfgr, pll = registers[_L4_RCC], registers.get(_L4_CFGR, 0), registers[_L4_PLLCFGR]
    msi_hz = 1000 * _MSI_KHZ[_bits(cr, 4, 4)] if _bits(cr, 3, 1) else 4_000_000
    vco = (0, msi_hz, _HSI_HZ, hse_hz)[pll & 3] * _bits(pll, 8, 7) // (_bits(pll, 4, 4) + 1)
    from_pll = vco // (2 * _bits(pll, 25, 2) + 2)
    return _after_ahb_prescaler((msi_hz, _HSI_HZ, hse_hz, from_pll)[cfgr & 3], cfgr)


def _l4_rng_clocks(registers: Registers, hse_hz: int) -> tuple[bool, bool]:
    """CLK48SEL chooses among HSI48, PLLSAI1, the PLL and MSI."""
    cr, hsi48 = registers[_L4_RCC], registers.get(_L4_RCC + 0x98, 0)
    running = (hsi48 & 1, _bits(cr, 26, 1), _bits(cr, 24, 1) & _bits(registers[_L4_PLLCFGR], 20, 1), cr & 1)
    chosen = _bits(registers.get(_L4_RCC + 0x88, 0), 26, 2)
    return bool(_bits(registers.get(_L4_RCC + 0x4C, 0), 18, 1)), bool(running[chosen])


_GPIO_PORTS = " ".join(f"GPIO{port}" for port in "ABCDEFGHI")
_CLOCK_SWITCH = ((0, 2), (1, 3))
_OSCILLATOR = ((0, 1),)
_RESULTS: dict[str, Collection[int]] = {
    "TIM": [0x24],
    "RTC": [0x00, 0x04, 0x28],
    "CRC": [0x00],
    "HASH": [*range(0x0C, 0x20, 4), *range(0x310, 0x330, 4)],
    "DCMI": [0x28],
    **dict.fromkeys(("SPI", "I2S", "CRYP", "AES"), (0x0C,)),
}

PLATFORMS = {
    "stm32f407": Platform(
        names=_slots(
            {
                0x4000_0000: "TIM2 TIM3 TIM4 TIM5 TIM6 TIM7 TIM12 TIM13 TIM14 - RTC WWDG IWDG I2S2 SPI2 SPI3",
                0x4000_4000: "I2S3 USART2 USART3 UART4 UART5 I2C1 I2C2 I2C3 - CAN1 CAN2 - PWR DAC",
                0x4001_0000: "TIM1 TIM8 - - USART1 USART6 - - ADC - - SDIO SPI1",
                0x4001_3800: "SYSCFG EXTI TIM9 TIM10 TIM11",
                0x4002_0000: _GPIO_PORTS,
                0x4002_3000: "CRC - RCC FLASH BKPSRAM",
                0x4002_6000: "DMA1 DMA2",
                0x4002_8000: "ETH",
                0x4004_0000: "OTG_HS",
                0x5000_0000: "OTG_FS",
                0x5005_0000: "DCMI",
                0x5006_0000: "CRYP HASH RNG",
            }
        ),
        reset_values={_F4_RCC: 0x83, _F4_PLLCFGR: 0x2400_3010, 0x4000_7000: 0x4000, 0x4000_7004: 0x4000},
        acknowledged={
            _F4_RCC: ((0, 1), (16, 17), (24, 25), (26, 27)),
            _F4_CFGR: _CLOCK_SWITCH,
            _F4_RCC + 0x70: _OSCILLATOR,
            _F4_RCC + 0x74: _OSCILLATOR,
        },
        flash_acr=0x4002_3C00,
        uart_status=0x00,
        uart_transmit=0x04,
        uart_idle=0xC0,
        results=_RESULTS | {"ADC": [0x4C, 0x14C, 0x24C, 0x308], "I2C": [0x10]},
        dma_controls=range(0x10, 0xD0, 0x18),
        core_hz=_f4_core_hz,
        rng_clocks=_f4_rng_clocks,
        rng_hz=_f4_rng_hz,
    ),
    "stm32l4r5": Platform(
        names=_slots(
            {
                0x4000_0000: "TIM2 TIM3 TIM4 TIM5 TIM6 TIM7 - - - - RTC WWDG IWDG - SPI2 SPI3",
                0x4000_4400: "USART2 USART3 UART4 UART5 I2C1 I2C2 I2C3 CRS CAN1 - - PWR DAC OPAMP LPTIM1",
                0x4000_8000: "LPUART1 I2C4 - - - LPTIM2",
                0x4001_0000: "SYSCFG EXTI - - - - - FIREWALL - - - TIM1 SPI1 TIM8 USART1 - TIM15 TIM16 TIM17",
                0x4002_0000: "DMA1 DMA2 DMAMUX1 - RCC - - - FLASH - - - CRC - - - TSC",
                0x4800_0000: _GPIO_PORTS,
                0x5000_0000: "OTG_FS",
                0x5004_0000: "ADC",
                0x5005_0000: "DCMI",
                0x5006_0000: "AES HASH RNG",
            }
        ),
        reset_values={
            _L4_RCC: 0x63,
            _L4_PLLCFGR: 0x1000,
            _L4_RCC + 0x94: 0x0C00_0600,
            0x4002_2000: 0x600,
            0x4000_7000: 0x200,
            0x4000_7080: 0x100,
        },
        acknowledged={
            _L4_RCC: ((0, 1), (8, 10), (16, 17), (24, 25), (26, 27), (28, 29)),
            _L4_CFGR: _CLOCK_SWITCH,
            _L4_RCC + 0x90: _OSCILLATOR,
            _L4_RCC + 0x94: _OSCILLATOR,
            _L4_RCC + 0x98: _OSCILLATOR,
        },
        flash_acr=0x4002_2000,
        uart_status=0x1C,
        uart_transmit=0x28,
        uart_idle=0x0060_00C0,
        results=_RESULTS | {"ADC": [0x40], "I2C": [0x24], "LPTIM": [0x1C]},
        dma_controls=range(0x08, 0x94, 0x14),
        core_hz=_l4_core_hz,
        rng_clocks=_l4_rng_clocks,
    ),
    GENERIC_PLATFORM: Platform(names={}, reset_values={}, acknowledged={}),
}
