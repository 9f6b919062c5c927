"""Which functions were inlined at an address, from an image's DWARF."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from elftools.dwarf.ranges import BaseAddressEntry
from elftools.elf.elffile import ELFFile

_INLINED = "DW_TAG_inlined_subroutine"
_SCOPES = ("DW_TAG_subprogram", "DW_TAG_lexical_block", _INLINED)


def inlined_functions(elf: ELFFile, addresses: Collection[int]) -> list[str]:
    """Those whose code holds any of the addresses, each before those that were inlined into it."""
    names: list[str] = []
    # pyelftools raises all kinds where debug information is missing or damaged.
    with suppress(Exception):
        for unit in elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False).iter_CUs():
            with suppress(Exception):
                names.extend(_inlined_below(unit.get_top_DIE(), addresses))
    return names


def _inlined_below(scope: Any, addresses: Collection[int]) -> Iterator[str]:
    if not any(address in span for span in _spans(scope) for address in addresses):
        return
    if scope.tag == _INLINED:
        origin = scope.get_DIE_from_attribute("DW_AT_abstract_origin")
        # With link-time optimisation the name is one step further away.
        if "DW_AT_abstract_origin" in origin.attributes:
            origin = origin.get_DIE_from_attribute("DW_AT_abstract_origin")
        if name := origin.attributes.get("DW_AT_name"):
            yield name.value.decode(errors="replace")
    for child in scope.iter_children():
        if child.tag in _SCOPES:
            yield from _inlined_below(child, addresses)


def _spans(scope: Any) -> Iterator[range]:
    attributes = scope.attributes
    if "DW_AT_high_pc" in attributes:
        low, high = attributes["DW_AT_low_pc"].value, attributes["DW_AT_high_pc"]
        yield range(low, high.value if high.form.startswith("DW_FORM_addr") else low + high.value)
    elif "DW_AT_ranges" in attributes:
        unit_low = scope.cu.get_top_DIE().attributes.get("DW_AT_low_pc")
        base = unit_low.value if unit_low else 0
        lists = scope.dwarfinfo.range_lists()
        for entry in lists.get_range_list_at_offset(attributes["DW_AT_ranges"].value, scope.cu):
            if isinstance(entry, BaseAddressEntry):
                base = entry.base_address
            else:
                offset = 0 if entry.is_absolute else base
                yield range(offset + entry.begin_offset, offset + entry.end_offset)
