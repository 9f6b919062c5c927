"""Finds the pyOCD target of a profile, and adds the one that pyOCD lacks."""

import os
from pathlib import Path
from typing import Any

from pyocd.core.memory_map import FlashRegion, MemoryMap, RamRegion
from pyocd.coresight.coresight_target import CoreSightTarget
from pyocd.target import TARGET, normalise_target_type_name
from pyocd.target.builtin.target_STM32F429xx import FLASH_ALGO
from pyocd.target.pack.pack_target import ManagedPacks, PackTargets

from maskbench_core.chips.boards import BoardError
from maskbench_core.chips.profiles import Profile
from maskbench_worker.targets.board.chips import STM32F40X_TARGET, pyocd_target_of

PACKS_VARIABLE = "MASKBENCH_PACKS"
_KIB = 1024
#: The start, size and sector size of each stretch of flash.
_F40X_FLASH = (
    (0x0800_0000, 64 * _KIB, 16 * _KIB),
    (0x0801_0000, 64 * _KIB, 64 * _KIB),
    (0x0802_0000, 896 * _KIB, 128 * _KIB),
)


class _Stm32f40x(CoreSightTarget):  # type: ignore[misc]
    """Its flash is the first bank of the F429's, whose algorithm pyOCD has."""

    VENDOR = "STMicroelectronics"

    def __init__(self, session: Any) -> None:
        flash = [
            FlashRegion(
                start=start,
                length=length,
                sector_size=sector,
                page_size=4 * _KIB,
                is_boot_memory=start == _F40X_FLASH[0][0],
                algo=FLASH_ALGO,
            )
            for start, length, sector in _F40X_FLASH
        ]
        super().__init__(session, MemoryMap(*flash, RamRegion(start=0x2000_0000, length=128 * _KIB)))


TARGET[STM32F40X_TARGET] = _Stm32f40x


def _load_packs(name: str) -> None:
    for path in filter(None, os.environ.get(PACKS_VARIABLE, "").split(os.pathsep)):
        try:
            PackTargets.populate_targets_from_pack(str(Path(path).expanduser()))
        except Exception as error:  # pyOCD raises all kinds on a damaged pack
            raise BoardError(
                f"{PACKS_VARIABLE}: cannot read the pack {path}: {error}", "not_set_up"
            ) from None
    for populate in (ManagedPacks.populate_target, PackTargets.populate_target_from_index):
        if name not in TARGET:
            populate(name)


def find_target(profile: Profile) -> str | None:
    """Its name, if pyOCD has it built in or in an installed pack. Downloads nothing."""
    name: str = normalise_target_type_name(pyocd_target_of(profile) or "")
    if name and name not in TARGET:
        _load_packs(name)
    return name if name in TARGET else None


def how_to_get_target(profile: Profile) -> str:
    if (name := pyocd_target_of(profile)) is None:
        return (
            f"the profile {profile.name} needs a [board] table with pyocd_target; see `pyocd list --targets`"
        )
    pack = "Keil.STM32L4xx_DFP" if name.startswith("stm32l4") else "the chip's pack"
    return (
        f"pyOCD needs a CMSIS pack for {name}. "
        f"Install it with `pyocd pack update && pyocd pack install {name}`, "
        f"or download {pack} from Arm's pack index and set {PACKS_VARIABLE} to the file"
    )
