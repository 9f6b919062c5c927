"""Completes firmware/runtime/sections.ld for one chip, and for the sections that the code names itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from maskbench_core.chips.profiles import Bank, Profile
from maskbench_worker.build.named_sections import NamedSection

MAIN_SCRIPT = "layout.ld"
#: What vendors' linker scripts copy to RAM, even if it is code or constant.
_WANTS_RAM = re.compile(
    r"ccm|[id]tcm|s?ram(?![a-z])|ram(func|code|text|data)|fast_?(code|run|func)|(code|text)_?ram|time_critical"
)


def end_symbol(profile: Profile, bank: Bank) -> str:
    """The first free address of the bank. It lies past the bank if the image is too large."""
    return f"mb_bank{profile.banks.index(bank)}_end"


def bank_for(section: NamedSection, profile: Profile) -> Bank:
    name = section.name.lower().lstrip("._")
    if namesakes := [bank for bank in profile.ram if re.match(rf"{re.escape(bank.name)}(?!\d)", name)]:
        return max(namesakes, key=lambda bank: len(bank.name))
    if not section.is_writable and not _WANTS_RAM.match(name):
        return profile.flash
    if section.has_code and not profile.data_bank.executable:
        return next((bank for bank in profile.ram if bank.executable), profile.data_bank)
    return profile.data_bank


@dataclass(frozen=True)
class Layout:
    #: The text of sections.ld.
    template: str
    profile: Profile

    @property
    def identity(self) -> object:
        """Equal for layouts that link the same objects to the same image."""
        return self.template, self.profile.banks, self.profile.placement

    def scripts(self, sections: Sequence[NamedSection], bytes_above_stack: int) -> dict[str, str]:
        """By file name."""
        profile = self.profile
        #: For each bank, the expression of its first free address.
        ends = {bank: f"{bank.origin:#x}" for bank in profile.banks}
        ends |= {profile.flash: "mb_data_image_end", profile.data_bank: "mb_bss_end"}
        rules, areas = [], []
        for number, section in enumerate(sections):
            bank = bank_for(section, profile)
            output = f".named{number}.{re.sub(r'[^A-Za-z0-9]', '_', section.name.lstrip('.'))[:60]}"
            start, end = f"mb_named{number}_start", f"mb_named{number}_end"
            is_cleared = bank != profile.flash and section.is_zero
            is_copied = bank != profile.flash and not section.is_zero
            stored_at = ends[profile.flash] if is_copied else f"ADDR({output})"
            rules += [
                f". = {ends[bank]};",
                f"{output} {'(NOLOAD) ' * is_cleared}: AT({stored_at}) ALIGN(4) {{",
                f"    {start} = .; {_inputs(section, bank == profile.flash)} . = ALIGN(4); {end} = .;",
                "}",
            ]
            ends[bank] = end
            if is_copied:
                ends[profile.flash] = f"mb_named{number}_image_end"
                rules.append(f"{ends[profile.flash]} = {stored_at} + ({end} - {start});")
            if is_copied or is_cleared:
                areas.append(f"LONG({start}) LONG({end}) LONG({stored_at if is_copied else 0})")
        rules += [f"{end_symbol(profile, bank)} = ABSOLUTE({end});" for bank, end in ends.items()]
        rules.append(f"mb_stack_limit = {end_symbol(profile, profile.stack_bank)};")
        is_shared = profile.data_bank == profile.stack_bank
        rules += [
            f"PROVIDE(mb_heap_start = ABSOLUTE(({end_symbol(profile, profile.data_bank)} + 7) & ~7));",
            f"PROVIDE(mb_heap_limit = {profile.data_bank.end - bytes_above_stack * is_shared:#x});",
        ]
        addresses = {
            "MB_FLASH": profile.flash.origin,
            "MB_DATA": profile.data_bank.origin,
            "MB_STACK_END": profile.stack_bank.end,
            "MB_ABOVE_STACK_BYTES": bytes_above_stack,
        }
        header = "".join(f"{name} = {address:#x};\n" for name, address in addresses.items())
        return {
            MAIN_SCRIPT: header + self.template,
            "named_sections.ld": "\n".join(rules) + "\n",
            "named_areas.ld": "\n".join(areas) + "\n",
        }


def _inputs(section: NamedSection, in_flash: bool) -> str:
    name = section.name
    if section.is_walked:
        return f'"__start_{name}" = .; KEEP(*("{name}")) "__stop_{name}" = .;'
    # A constant has a section of its own in order to be in the image, whether or not code refers to it.
    return f'KEEP(*("{name}"))' if in_flash and not section.has_code else f'*("{name}")'
