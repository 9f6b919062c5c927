"""The platforms' registers against ST's SVD files, of which pyOCD has some."""

import re
import zipfile
from importlib.resources import files
from xml.etree import ElementTree

import pytest

from maskbench_core.resources import firmware_dir
from maskbench_worker.targets.board.chips import DBGMCU_IDCODE, FAMILIES

#: It has none of the L4R5's own.
SVD = {"stm32f407": "STM32F41x.svd", "stm32l4r5": "STM32L4x2.svd"}
#: Where the L4R5 differs from the L4x2: boost mode, more wait states, and a wider divider.
#: These are as in ST's stm32l4r5xx.h.
ONLY_IN_THE_L4R5 = {"PWR_CR5", "PWR_CR5_R1MODE", "FLASH_ACR_LATENCY", "RCC_PLLCFGR_PLLM"}


def read_svd(platform):
    """Addresses by PERIPHERAL_REGISTER, and masks by PERIPHERAL_REGISTER_FIELD."""
    with zipfile.ZipFile(str(files("pyocd") / "debug/svd/svd_data.zip")) as archive:
        device = ElementTree.fromstring(archive.read(SVD[platform]))
    found = {}
    for peripheral in device.iter("peripheral"):
        for register in peripheral.iter("register"):
            name = f"{peripheral.findtext('name')}_{register.findtext('name')}".upper()
            found[name] = int(peripheral.findtext("baseAddress"), 0) + int(
                register.findtext("addressOffset"), 0
            )
            for field in register.iter("field"):
                mask = (1 << int(field.findtext("bitWidth"))) - 1 << int(field.findtext("bitOffset"))
                whole = f"{name}_{field.findtext('name').upper()}"
                found[whole] = mask
                # Some fields are listed a bit at a time, as PLLM0 to PLLM5.
                if field.findtext("bitWidth") == "1" and (joined := re.sub(r"\d$", "", whole)) != whole:
                    found[joined] = found.get(joined, 0) | mask
    return found


def declared(source):
    registers = re.findall(r"#define (\w+) MB_REGISTER\((0x\w+)\)", source)
    fields = re.findall(r"#define (\w+) \((\d+)u << (\d+)\)", source)
    assert len(registers) + len(fields) == len(re.findall(r"#define (?:RCC|FLASH|PWR)_", source))
    return {name: int(at, 16) for name, at in registers} | {
        name: int(bits) << int(by) for name, bits, by in fields
    }


def mismatches(source, svd):
    return {name for name, value in declared(source).items() if svd.get(name) != value}


@pytest.mark.parametrize("platform", SVD)
def test_every_register_and_field_is_the_vendors(platform):
    svd = read_svd(platform)
    source = (firmware_dir() / "platforms" / platform / "clock.c").read_text()
    assert len(declared(source)) > 20
    assert mismatches(source, svd) == (ONLY_IN_THE_L4R5 if platform == "stm32l4r5" else set())

    planted = source.replace("RCC_CR_PLLON (1u << 24)", "RCC_CR_PLLON (1u << 23)")
    assert mismatches(planted, svd) - mismatches(source, svd) == {"RCC_CR_PLLON"}


@pytest.mark.parametrize(("platform", "options"), [("stm32f407", "FLASH_OPTCR"), ("stm32l4r5", "FLASH_OPTR")])
def test_so_are_the_rng_the_device_id_and_the_read_protection(platform, options):
    svd = read_svd(platform)
    header = (firmware_dir() / "runtime/rng.h").read_text()
    rng = {name: int(value, 0) for name, value in re.findall(r"#define MB_RNG_(\w+) (\d\w*)", header)}
    assert [rng["BASE"] + rng[name] for name in ("CR", "SR", "DR")] == [
        svd[f"RNG_{n}"] for n in ("CR", "SR", "DR")
    ]
    assert (rng["ENABLE"], rng["READY"]) == (svd["RNG_CR_RNGEN"], svd["RNG_SR_DRDY"])
    family = FAMILIES[platform]
    assert (family.options_address, 0xFF << family.rdp_shift) == (svd[options], svd[f"{options}_RDP"])
    assert [address for name, address in svd.items() if name.endswith("_IDCODE")] == [DBGMCU_IDCODE]
