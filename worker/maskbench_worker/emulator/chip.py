"""The peripherals that firmware needs in order to start and to print. None depends on time."""

from dataclasses import dataclass, replace
from typing import Protocol

from maskbench_core.chips.profiles import NOMINAL_RNG_HZ, Profile
from maskbench_worker.emulator.platforms import PLATFORMS, peripheral_at
from maskbench_worker.emulator.signature import SIGNATURES
from maskbench_worker.failure import RunFailedError

MAX_OUTPUT_BYTES = 256 << 10
#: No register here changes by itself, so firmware that reads one this often is waiting in vain.
_MAX_POLLS = 20_000
_WORD = 0xFFFF_FFFF
_MODELLED = ("RCC", "PWR", "FLASH", "GPIO", "USART", "UART", "LPUART", "SYSCFG", "CRS", "IWDG")
_NOT_MODELLED = "a peripheral that is not modelled"
_CORE = ("ITM", "DWT", "SCS", "TPIU", "DBGMCU")
_BIT_BANDS = (0x2200_0000, 0x4200_0000)
_BIT_BAND_BYTES = 0x0200_0000
_ITM_PORTS = range(0xE000_0000, 0xE000_0080)
_AIRCR, _AIRCR_RESET = 0xE000_ED0C, 0x05FA_0004
_CORE_RESET_VALUES = {
    0xE000_ED00: 0x410F_C241,  # CPUID
    0xE000_ED14: 0x0000_0200,  # CCR
    0xE000_EF34: 0xC000_0000,  # FPCCR
    0xE000_0E00: 1,  # ITM's port 0 is enabled, as a debugger would leave it
    0xE000_0E80: 1,
}
_GPIO_IDR, _GPIO_ODR, _GPIO_BSRR = 0x10, 0x14, 0x18
_ACR_LATENCY, _ACR_PREFETCH, _ACR_INSTRUCTION_CACHE, _ACR_DATA_CACHE = 0xF, 1 << 8, 1 << 9, 1 << 10


@dataclass(frozen=True)
class Clocks:
    core_hz: int
    rng_hz: int
    flash_wait_states: int
    prefetch: bool = True
    instruction_cache: bool = True
    data_cache: bool = True


class Core(Protocol):
    """The machine, as its peripherals see it."""

    clocks: Clocks
    had_wait_states: bool

    def set_clocks(self, clocks: Clocks) -> None: ...
    def read(self, address: int, size: int) -> bytes: ...
    def write(self, address: int, data: bytes) -> None: ...


class Chip:
    def __init__(self, profile: Profile, machine: Core) -> None:
        self._profile, self._machine = profile, machine
        self._platform = PLATFORMS[profile.platform]
        self._registers = _CORE_RESET_VALUES | self._platform.reset_values
        if signature := SIGNATURES.get(profile.platform):
            self._registers |= signature.registers
        self._polls = 0
        self._follows_firmware = False
        #: What the firmware has printed.
        self.output = bytearray()
        #: The peripherals that it has used, and that only keep what is written to them.
        self.inert: set[str] = set()

    @property
    def clocks(self) -> Clocks:
        return self._machine.clocks

    def beside(self, machine: Core) -> "Chip":
        """A copy for another core, whose registers hold what these do now."""
        copy = Chip(self._profile, machine)
        copy._registers = dict(self._registers)
        return copy

    def follow_firmware(self) -> None:
        """From now on the clock and the wait states are what the firmware sets, not the profile's."""
        self._follows_firmware = True
        self._machine.had_wait_states = False
        self._apply_clocks()

    def print(self, text: bytes) -> None:
        self.output += text[: MAX_OUTPUT_BYTES + 1]
        if len(self.output) > MAX_OUTPUT_BYTES:
            del self.output[MAX_OUTPUT_BYTES:]
            raise RunFailedError("timeout", f"still printing after the limit of {MAX_OUTPUT_BYTES:,} bytes")

    def read(self, address: int, size: int) -> int:
        if bit := _bit_band_target(address):
            return self._read_byte(bit[0]) >> bit[1] & 1
        name, offset = self._named(address, "read")
        if any(
            name.startswith(each) and offset & ~3 in results
            for each, results in self._platform.results.items()
        ):
            raise RunFailedError(
                "fault", f"read a result from {name}+{offset:#x} ({address:#010x}), {_NOT_MODELLED}"
            )
        self._polls += 1
        if self._polls > _MAX_POLLS:
            awaited = "input" if "ART" in name else "a flag that never changes"
            raise RunFailedError("timeout", f"waits for {awaited} at {name}+{offset:#x} ({address:#010x})")
        return self._value(name, address & ~3, offset & ~3) >> 8 * (address & 3) & (1 << 8 * size) - 1

    def write(self, address: int, size: int, value: int) -> None:
        if bit := _bit_band_target(address):
            self._write_byte(bit[0], self._read_byte(bit[0]) & ~(1 << bit[1]) | (value & 1) << bit[1])
            return
        name, offset = self._named(address, "wrote")
        if name in ("DMA1", "DMA2") and offset in self._platform.dma_controls and value & 1:
            raise RunFailedError("fault", f"started a transfer of {name} ({address:#010x}), {_NOT_MODELLED}")
        self._polls = 0
        word, shift = address & ~3, 8 * (address & 3)
        mask = (1 << 8 * size) - 1 << shift & _WORD
        if address in _ITM_PORTS:
            self.print(value.to_bytes(4, "little")[:size])
        elif "ART" in name and offset == self._platform.uart_transmit:
            self.print(bytes([value & 0xFF]))
        elif name.startswith("GPIO") and offset & ~3 == _GPIO_BSRR:
            output, bits = word - _GPIO_BSRR + _GPIO_ODR, value << shift
            self._registers[output] = self._registers.get(output, 0) & ~(bits >> 16) | bits & 0xFFFF
        elif address == _AIRCR and value & _AIRCR_RESET == _AIRCR_RESET:
            raise RunFailedError("fault", "the firmware reset the chip (AIRCR)")
        else:
            self._registers[word] = self._registers.get(word, 0) & ~mask | value << shift & mask
        if name in ("RCC", "FLASH"):
            self._apply_clocks()

    def _named(self, address: int, verb: str) -> tuple[str, int]:
        name, offset = peripheral_at(self._platform, address)
        if name:
            self.inert |= set() if name.startswith(_MODELLED) or name in _CORE else {name}
            return name, offset
        message = f"{verb} {address:#010x}, where {self._profile.name} has no known peripheral"
        for other, platform in PLATFORMS.items():
            if there := peripheral_at(platform, address)[0]:
                message += f" (it is {there} on {other}: is the profile right?)"
        raise RunFailedError("fault", message)

    def _value(self, name: str, address: int, offset: int) -> int:
        stored = self._registers.get(address, 0)
        if address in _ITM_PORTS:
            return 1
        if "ART" in name and offset == self._platform.uart_status:
            return self._platform.uart_idle
        if name.startswith("GPIO") and offset == _GPIO_IDR:
            return self._registers.get(address - _GPIO_IDR + _GPIO_ODR, 0)
        for request, answer in self._platform.acknowledged.get(address, ()):
            stored = stored & ~(1 << answer) | (stored >> request & 1) << answer
        return stored

    def _programmed_rng_hz(self) -> int:
        """0 if there is none, or if the profile names a clock of its own."""
        if self._platform.rng_hz is None or self._profile.trng.clock_hz != NOMINAL_RNG_HZ:
            return 0
        return self._platform.rng_hz(self._registers, self._profile.hse_hz)

    def _apply_clocks(self) -> None:
        if self._platform.core_hz is None:
            return
        clocks, core_hz = self._machine.clocks, self._platform.core_hz(self._registers, self._profile.hse_hz)
        if self._follows_firmware:
            acr = self._registers.get(self._platform.flash_acr, 0)
            clocks = replace(
                clocks,
                core_hz=core_hz,
                flash_wait_states=acr & _ACR_LATENCY,
                prefetch=bool(acr & _ACR_PREFETCH),
                instruction_cache=bool(acr & _ACR_INSTRUCTION_CACHE),
                data_cache=bool(acr & _ACR_DATA_CACHE),
            )
        if core_hz and (rng_hz := self._programmed_rng_hz()):
            # Where the PLL only comes close to the profile's clock, the ratio of the two is kept.
            clocks = replace(clocks, rng_hz=max(rng_hz * clocks.core_hz // core_hz, 1))
        if clocks != self._machine.clocks:
            self._machine.set_clocks(clocks)

    def _read_byte(self, address: int) -> int:
        in_ram = self._profile.window_at(address)
        return self._machine.read(address, 1)[0] if in_ram or address < 0x4000_0000 else self.read(address, 1)

    def _write_byte(self, address: int, value: int) -> None:
        if self._profile.window_at(address):
            self._machine.write(address, bytes([value]))
        else:
            self.write(address, 1, value)


def _bit_band_target(address: int) -> tuple[int, int] | None:
    """The byte and the bit that a word of a bit-band alias stands for."""
    for alias in _BIT_BANDS:
        if 0 <= (offset := address - alias) < _BIT_BAND_BYTES:
            return alias - _BIT_BAND_BYTES + offset // 32, offset // 4 % 8
    return None
