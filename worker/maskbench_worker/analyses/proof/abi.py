"""Loads the native prover. The types here mirror native/prover/api.h."""

import ctypes
from ctypes import POINTER, Structure, c_bool, c_double, c_uint32, c_uint64, c_void_p
from enum import IntEnum, IntFlag, auto
from functools import cache
from typing import Any

import numpy as np

from maskbench_worker.emulator.abi import Peripheral, fields, find_or_build
from maskbench_worker.failure import MachineError
from maskbench_worker.native import build as native_build

MAX_SHARES, LANES, REGISTERS = 32, 64, 48
#: As a word's index, and as a note's register.
NO_INDEX, NO_REGISTER = MAX_SHARES, REGISTERS


def _words(names: str) -> list[tuple[str, str]]:
    return [(name, "u4") for name in names.split()]


WORD = np.dtype([*_words("a b bits varying pc"), ("op", "u1"), ("taint", "u1")], align=True)
PROBE = np.dtype(_words("old new origin"))
ORIGIN = np.dtype(_words("address earlier model part fault first last"))
SHARE = np.dtype(_words("address bytes varying input index width first_bit traits word was_read"))
NOTE = np.dtype(_words("address kind index index_register word"))
TUPLE = np.dtype(
    [
        *_words("probe_count output_count share_count"),
        ("probes", "u4", MAX_SHARES),
        ("outputs", "u4", MAX_SHARES),
        ("shares", "u4", 2 * MAX_SHARES),
    ]
)
#: The lists that Findings starts with.
LISTS: dict[str, Any] = {
    "words": WORD,
    "probes": PROBE,
    "origins": ORIGIN,
    "shares": SHARE,
    "outputs": SHARE,
    "declared": NOTE,
    "public_sites": np.uint32,
    "zero_tests": np.uint32,
    "indices": np.uint8,
    "leaks": TUPLE,
    "doubts": TUPLE,
}


class Ending(IntEnum):
    DONE = 1
    OUT_OF_MEMORY = auto()
    OUT_OF_WORK = auto()
    UNKNOWN_INSTRUCTION = auto()
    WILD_ACCESS = auto()
    WILD_JUMP = auto()
    WILD_INDEX = auto()
    ENDLESS = auto()
    VARYING_BRANCH = auto()
    VARYING_ADDRESS = auto()
    VARYING_DIVISION = auto()
    VARYING_CONDITION = auto()
    VARYING_OUTPUT = auto()


class Op(IntEnum):
    CONSTANT, SHARE, MASK, PUBLIC, AND, OR, XOR, ADD, SUB, MUL = range(10)
    MUL_HIGH, MUL_HIGH_SIGNED, LSL, LSR, ASR, ROR, BELOW = range(10, 17)


class Taint(IntFlag):
    SHARE = 1
    MASK = 2
    PUBLIC = 4


class Fault(IntEnum):
    UNMASKED_MEETING = 1
    SHARED_MASK = auto()
    EXPOSING_KERNEL = auto()
    WEAK_UNMASKING = auto()
    PLAIN_SECRET = auto()
    SHARED_DRAW = auto()
    TWO_INDICES = auto()
    TWO_KERNELS = auto()
    EXPOSING_PROBE = auto()
    MISPLACED_OUTPUT = auto()
    DOWNSTREAM = auto()


class Trait(IntFlag):
    IS_BOOLEAN = 1
    HAS_UNIFORM_BITS = 2
    TAKES_ANY_BITS = 4
    IS_PLAIN = 8


class NoteKind(IntEnum):
    DRAWN_SHARE, LAST_SHARE, PUBLIC = range(1, 4)


class Bank(Structure):
    _fields_ = (("contents", ctypes.c_char_p), *fields(c_uint32, "origin size writable"))


class Call(Structure):
    _fields_ = (
        ("registers", c_uint32 * REGISTERS),
        *fields(c_uint32, "entry models zero_masks"),
        *fields(c_uint64, "seed max_steps"),
        ("peripheral", Peripheral),
    )


class List(Structure):
    _fields_ = (("at", c_void_p), *fields(c_uint32, "count room"))


class Findings(Structure):
    _fields_ = (
        *fields(List, " ".join(LISTS)),
        *fields(c_uint64, "steps work sampled tuples"),
        *fields(c_uint32, "pc detail lowest_sp fault faulty_word kernels searched searches_all"),
    )


#: The result type, then the parameters after the first, which is always a pointer.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "open": (POINTER(Findings), c_uint32, c_uint32, c_uint64),
    "close": (None,),
    "deal": (Ending, c_void_p, c_uint32),
    "vary": (Ending, c_uint32, c_uint32, c_uint32),
    "note": (Ending, c_void_p, c_uint32),
    "run": (Ending, POINTER(Call)),
    "restore": (Ending, c_uint32, c_uint32),
    "read": (Ending, c_uint32, c_uint32, c_void_p, c_void_p),
    "keep_outputs": (Ending, c_void_p, c_uint32),
    "publish": (Ending, c_uint32, c_uint32),
    "compose": (Ending, c_uint32, c_bool, c_uint64),
    "prepare_search": (Ending, c_uint32),
    "count_tuples": (c_double, c_uint32),
    "search": (Ending, c_uint32, c_uint64),
    "sample": (Ending, c_void_p, c_uint32, c_void_p, c_uint64, c_uint32, c_void_p),
}


@cache
def native() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(find_or_build(native_build.PROVER)))
    except (native_build.NativeBuildError, OSError) as error:
        raise MachineError(str(error)) from None
    for name, (result, *parameters) in _SIGNATURES.items():
        function = getattr(library, f"prove_{name}")
        function.restype = c_uint32 if result is Ending else result
        function.argtypes = [c_void_p, *parameters]
    return library
