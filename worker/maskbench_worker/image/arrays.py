"""How a variable is declared, from an image's DWARF."""

from contextlib import suppress
from typing import Any, NamedTuple

from maskbench_worker.image.elf import Image

_DW_OP_ADDR = 3


class ArrayShape(NamedTuple):
    lengths: list[int]
    element_bytes: int


def array_shape(image: Image, address: int) -> ArrayShape | None:
    """Of an array of integers at file scope. None for anything else, and without debug information."""
    location = [_DW_OP_ADDR, *address.to_bytes(4, "little")]
    # pyelftools raises all kinds where debug information is missing or damaged.
    with suppress(Exception):
        assert image.elf
        for unit in image.elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False).iter_CUs():
            for entry in unit.get_top_DIE().iter_children():
                if (
                    "DW_AT_location" in entry.attributes
                    and entry.attributes["DW_AT_location"].value == location
                ):
                    return _shape(entry)
    return None


def _shape(entry: Any) -> ArrayShape | None:
    lengths = []
    while link := next(
        (
            each
            for each in ("DW_AT_type", "DW_AT_specification", "DW_AT_abstract_origin")
            if each in entry.attributes
        ),
        None,
    ):
        entry = entry.get_DIE_from_attribute(link)
        if entry.tag == "DW_TAG_pointer_type":
            return None
        if entry.tag == "DW_TAG_array_type":
            lengths += [_length(each.attributes) for each in entry.iter_children()]
    return (
        ArrayShape(lengths, entry.attributes["DW_AT_byte_size"].value)
        if entry.tag == "DW_TAG_base_type"
        else None
    )


def _length(bounds: Any) -> int:
    return int(
        bounds["DW_AT_count"].value if "DW_AT_count" in bounds else bounds["DW_AT_upper_bound"].value + 1
    )
