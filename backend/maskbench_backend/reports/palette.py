"""The dashboard's colours and markers, read from the file that it is built from."""

import json
import math
from collections.abc import Iterable, Mapping
from functools import cache, reduce
from itertools import count
from typing import Any

from maskbench_core.catalogue.loading import Catalogue
from maskbench_core.resources import resource_root

PUBLISHED_DASH = "1 4"


@cache
def _palette() -> dict[str, Any]:
    return dict(json.loads((resource_root() / "frontend/src/figures/palette.json").read_bytes()))


def ink(name: str) -> str:
    """`paper`, `text` or `faint`. Exports go onto paper, so they are light."""
    return str(_palette()["inks"]["light"][name])


def slot_count() -> int:
    return len(_palette()["markers"])


def colour_of(slot: int) -> str:
    return str(_palette()["inks"]["light"]["colours"][slot % slot_count()])


def marker_of(slot: int) -> list[tuple[float, float]]:
    """Its corners, with y upwards. Once the colours repeat, each meets another marker."""
    shape = _palette()["markers"][(slot + slot // slot_count()) % slot_count()]
    corners = []
    for index in range(shape["sides"]):
        angle = math.tau * (index / shape["sides"] + shape["turn"])
        radius = shape["radii"][index % len(shape["radii"])]
        corners.append((radius * math.sin(angle), radius * math.cos(angle)))
    return corners


def dash_of(index: int) -> str | None:
    return None if index == 0 else "5 4" if index == 1 else "11 4" + " 1 4" * (index - 2)


def variant_slots(catalogue: Catalogue) -> dict[str, int]:
    """No two variants of a family share a slot, and `tuned` has 0."""
    families = sorted(
        (list(family.variants) for family in catalogue.families.values()), key=len, reverse=True
    )
    slots = {"tuned": 0}
    for name in (name for names in families for name in names):
        if name not in slots:
            taken = {slots.get(rival) for names in families if name in names for rival in names}
            slots[name] = next(slot for slot in count(1) if slot not in taken)
    return slots


def _hashed(name: str) -> int:
    return 1 + reduce(lambda sum_, letter: (sum_ * 31 + ord(letter)) % 1_000_003, name, 0) % (
        slot_count() - 1
    )


def slots_in_figure(codes: Iterable[tuple[str, str]], known: Mapping[str, int]) -> dict[tuple[str, str], int]:
    """By variant and origin. Two versions of a variant, or two families' variants, may share a slot."""
    usual = {code: known.get(code[0], _hashed(code[0])) for code in sorted(set(codes))}
    slots: dict[tuple[str, str], int] = {}
    for code, slot in usual.items():
        free = (each for each in count(1) if each not in (*usual.values(), *slots.values()))
        slots[code] = next(free) if slot in slots.values() else slot
    return slots
