"""Finds out whether the user's code has its own memcpy or memset, which <string.h> must then leave alone."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from maskbench_core.reading.attachments import HEADER_SUFFIXES, SOURCE_SUFFIXES
from maskbench_worker.build.plan import Unit

_COMMENT = re.compile(rb"/\*.*?\*/|//[^\n]*", re.DOTALL)
#: No call's first argument begins with a type. In assembly it is a label.
_DECLARATION = re.compile(rb"\bmem(cpy|set)(\s*\(\s*(void|char|unsigned|uint8_t)\b|:)")


def _declares_one(path: Path) -> bool:
    if path.suffix not in (*SOURCE_SUFFIXES, *HEADER_SUFFIXES) or not path.is_file():
        return False
    text = path.read_bytes()
    return bool(_DECLARATION.search(text) and _DECLARATION.search(_COMMENT.sub(b"", text)))


def sparing_own_strings(units: Sequence[Unit]) -> list[Unit]:
    """See firmware/runtime/hosted/string.h."""
    hosted = [
        unit for unit in units if unit.untrusted and any(each.name == "hosted" for each in unit.includes)
    ]
    if not any(_declares_one(path) for root in {unit.root for unit in hosted} for path in root.rglob("*")):
        return list(units)
    return [
        replace(unit, flags=(*unit.flags, "-DMB_OWN_STRINGS")) if unit in hosted else unit for unit in units
    ]
