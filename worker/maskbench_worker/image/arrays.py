"""How a variable is declared, from an image's DWARF."""

from contextlib import suppress
from typing import Any, NamedTuple

from maskbench_worker.image.elf import Image


class ArrayShape(NamedTuple):
    lengths: list[int]
    element_bytes: int


def array_shape(image: Image, name: str) -> ArrayShape | None:
    """Of an array of integers at file scope. None for anything else, and without debug information."""
    shapes = []
    # pyelftools raises all kinds where debug information is missing or damaged.
    with suppress(Exception):
        assert image.elf
        for unit in image.elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False).iter_CUs():
            for entry in unit.get_top_DIE().iter_children():
                named = entry.attributes.get("DW_AT_name") if entry.tag == "DW_TAG_variable" else None
                if named and named.value == name.encode():
                    # A declaration may leave out a length.
                    with suppress(KeyError):
                        shapes.append(_shape(entry))
    # Static variables of several files may share the name.
    return shapes[0] if shapes and all(each == shapes[0] for each in shapes) else None


def _shape(entry: Any) -> ArrayShape | None:
    lengths = []
    while "DW_AT_type" in entry.attributes:
        entry = entry.get_DIE_from_attribute("DW_AT_type")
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
