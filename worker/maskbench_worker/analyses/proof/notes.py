"""Reads what the source has declared with maskbench.h's `mb_drawn_share`, `mb_last_share` and `mb_public`."""

import re

import numpy as np

from maskbench_worker.analyses.proof import abi
from maskbench_worker.analyses.proof.prover import Records
from maskbench_worker.image.elf import Image

_ALIASES = {"sb": 9, "sl": 10, "fp": 11, "ip": 12, "lr": 14}
_REGISTERS = {f"r{number}": number for number in range(13)} | _ALIASES
_MARK = re.compile(rf"\$mb (drawn_share|last_share|public) (?:#(\d{{1,9}})|({'|'.join(_REGISTERS)})) \d+")


def notes_of(image: Image) -> Records:
    notes = [
        (
            mark.address,
            abi.NoteKind[kind.upper()],
            int(index or 0),
            _REGISTERS.get(register, abi.NO_REGISTER),
            0,
        )
        for mark in image.marks
        if (found := _MARK.fullmatch(mark.name))
        for kind, index, register in [found.groups()]
    ]
    return np.array(notes, abi.NOTE)
