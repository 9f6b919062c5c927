"""What tells the chips apart over a debug port (RM0090, RM0432)."""

from dataclasses import dataclass
from typing import Self

from maskbench_core.chips.profiles import Profile
from maskbench_worker.emulator.signature import SIGNATURES, Signature

CPUID = 0xE000_ED00
#: Implementer and part number.
CPUID_MASK, CORTEX_M4 = 0xFF00_FFF0, 0x4100_C240
DBGMCU_IDCODE, DEVICE_ID_MASK = 0xE004_2000, 0xFFF
#: The id of a Cortex-M3, which revision A of the F407 gives by mistake.
_STM32F2 = 0x411
#: The option byte RDP of a chip without read protection.
UNPROTECTED = 0xAA
#: pyOCD has no target for the STM32F407 and F415, so we add one.
STM32F40X_TARGET = "maskbench_stm32f40x"


@dataclass(frozen=True)
class Family:
    name: str
    signature: Signature
    pyocd_target: str
    options_address: int
    rdp_shift: int

    @property
    def device_id(self) -> int:
        return self.signature.device_id


FAMILIES = {
    "stm32f407": Family("STM32F405/407/415/417", SIGNATURES["stm32f407"], STM32F40X_TARGET, 0x4002_3C14, 8),
    "stm32l4r5": Family("STM32L4R/L4S", SIGNATURES["stm32l4r5"], "stm32l4r5zitx", 0x4002_2020, 0),
}


@dataclass(frozen=True)
class Identity:
    """What a chip says of itself."""

    cpuid: int
    has_fpu: bool
    #: 0 where there is no such register.
    device_id: int

    @classmethod
    def of(cls, cpuid: int, has_fpu: bool, idcode: int) -> Self:
        device_id = idcode & DEVICE_ID_MASK
        if device_id == _STM32F2 and cpuid & CPUID_MASK == CORTEX_M4:
            device_id = FAMILIES["stm32f407"].device_id
        return cls(cpuid, has_fpu, device_id)

    @property
    def platform(self) -> str | None:
        return next((name for name, each in FAMILIES.items() if each.device_id == self.device_id), None)

    @property
    def is_cortex_m4f(self) -> bool:
        return self.cpuid & CPUID_MASK == CORTEX_M4 and self.has_fpu

    @property
    def name(self) -> str:
        if not self.is_cortex_m4f:
            return f"a core that is not a Cortex-M4 with an FPU (CPUID {self.cpuid:#010x})"
        if self.platform:
            return FAMILIES[self.platform].name
        return f"Cortex-M4 with device id {self.device_id:#05x}" if self.device_id else "Cortex-M4"

    def fits(self, profile: Profile) -> bool:
        return self.is_cortex_m4f and device_id_of(profile) in (None, self.device_id)


def device_id_of(profile: Profile) -> int | None:
    family = FAMILIES.get(profile.platform)
    return profile.board.device_id or (family.device_id if family else None)


def pyocd_target_of(profile: Profile) -> str | None:
    family = FAMILIES.get(profile.platform)
    return profile.board.pyocd_target or (family.pyocd_target if family else None)


def wiring_of(profile: Profile) -> tuple[object, ...]:
    """Equal for the profiles of one board."""
    return profile.platform, device_id_of(profile), profile.hse_hz, profile.hse_bypass
