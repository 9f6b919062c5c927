"""Loads the native tracer. The types here mirror native/tracer/api.h."""

import ctypes
from ctypes import POINTER, Structure, c_bool, c_int32, c_uint32, c_uint64, c_void_p
from enum import IntEnum, IntFlag
from functools import cache
from typing import Any

import numpy as np

from maskbench_worker.emulator.abi import Peripheral, fields, find_or_build
from maskbench_worker.failure import MachineError
from maskbench_worker.native import build as native_build

LANES, HALF = 64, 32
REGISTERS = 48
MAX_SITES = 1024
CHUNK, PAIR_BLOCK, NOISE_WORDS = 128, 16, 1 << 18
#: What is subtracted from a sample before its powers are summed.
CENTRE = 16

ORIGIN = np.dtype([("step", "u4"), ("address", "u4"), ("earlier", "u4"), ("model", "u1"), ("part", "u1")])
SITE = np.dtype(
    [
        ("sum", "u8", LANES),
        ("hash", "u8", LANES),
        *((name, "u4") for name in ("address", "kind", "join", "taint", "share_at", "executions")),
    ]
)
WORD = np.dtype([(name, "u1") for name in ("taint", "use", "dealt", "dealt_was_read")])


class Taint(IntFlag):
    SHARE = 1
    MASK = 2
    PUBLIC = 4
    STATE = 8
    CLOCK = 16


class Use(IntFlag):
    LOADED_FIRST = 1
    STORED = 2


class SiteKind(IntEnum):
    BRANCH, ADDRESS, DIVISION, CONDITION = range(4)


class Ending(IntEnum):
    RETURNED, NEW_SITE, UNKNOWN_INSTRUCTION, WILD_ACCESS, WILD_JUMP, ENDLESS, NO_JOIN = range(1, 8)


class Bank(Structure):
    _fields_ = (("contents", c_void_p), *fields(c_uint32, "origin size writable"))


class Call(Structure):
    _fields_ = (
        ("registers", c_uint32 * REGISTERS),
        *fields(c_uint32, "entry traced_entry zero_masks"),
        ("max_steps", c_uint64),
        ("public_entries", c_void_p),
        *fields(c_uint32, "public_entry_count public_byte_count"),
        ("public_bytes", c_void_p),
        ("peripheral", Peripheral),
    )


class Recording(Structure):
    _fields_ = (
        *fields(c_uint64, "first count"),
        ("models", c_uint32),
        ("used", c_uint32 * 2),
        ("powers", c_uint32),
        *fields(c_void_p, "sums locks origins wanted traces"),
        ("stride", c_uint64),
        ("noise", c_void_p),
        ("noise_seed", c_uint64),
    )


class Outcome(Structure):
    _fields_ = (
        *fields(c_uint64, "steps samples path executed"),
        *fields(c_uint32, "ending pc detail traced_taint lowest_sp state_met_share_at"),
        ("returned", c_int32 * LANES),
    )


#: The result type, then the parameters after the first, which is always a pointer.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "open": (c_void_p, c_uint32),
    "close": (None,),
    "reset": (None,),
    "write": (c_bool, c_uint32, c_uint32, c_void_p, c_uint32),
    "read": (c_bool, c_uint32, c_uint32, c_void_p),
    "scatter": (c_bool, c_void_p, c_uint32, c_void_p, c_uint32),
    "words": (None, c_void_p, c_uint32, c_void_p),
    "mark": (None, c_void_p, c_uint32),
    "restore": (None, c_void_p, c_uint32),
    "add_site": (None, c_uint32, c_uint32, c_uint32),
    "sites": (c_void_p,),
    "successors": (c_uint32, c_uint32, c_bool, POINTER(c_uint32)),
    "conditional_count": (c_uint32, c_uint32),
    "run": (POINTER(Outcome), POINTER(Call), c_void_p, POINTER(Recording)),
    "add_products": (None, c_void_p, c_void_p, c_uint64, c_void_p),
}


@cache
def native(portable: bool = False) -> ctypes.CDLL:
    """The build for AVX2 where the processor has it, unless the `portable` one is asked for."""
    try:
        library = ctypes.CDLL(str(find_or_build(native_build.TRACERS[-1 if portable else 0])))
    except (native_build.NativeBuildError, OSError) as error:
        raise MachineError(str(error)) from None
    library.leak_has_avx2.restype = c_bool
    if not portable and not library.leak_has_avx2():
        return native(portable=True)
    for name, (result, *parameters) in _SIGNATURES.items():
        function = getattr(library, f"leak_{name}")
        function.restype, function.argtypes = result, [c_void_p, *parameters]
    return library
