"""Loads the native core. The types here mirror native/emulator/api.h."""

import ctypes
import hashlib
import tempfile
from ctypes import POINTER, Structure, c_bool, c_char_p, c_uint32, c_uint64, c_void_p
from enum import IntEnum, auto
from functools import cache
from pathlib import Path
from typing import Any

from maskbench_core.errors import CannotRunError
from maskbench_worker.failure import MachineError
from maskbench_worker.native import build as native_build

HOST_RETURN = 0xFFFF_FF00
TRNG_TICKS_PER_CYCLE = 10_000
WINDOW_CLOSED = 2


class Reason(IntEnum):
    BREAKPOINT = auto()
    RETURNED = auto()
    IDLE = auto()
    CYCLE_LIMIT = auto()
    ENDLESS = auto()
    SLEEP = auto()
    WILD_LOAD = auto()
    WILD_STORE = auto()
    FLASH_STORE = auto()
    WILD_JUMP = auto()
    ARM_STATE = auto()
    UNDEFINED = auto()
    MISALIGNED = auto()
    FPU_DISABLED = auto()
    STACK_OVERFLOW = auto()
    RNG_NOT_READY = auto()
    SUPERVISOR_CALL = auto()
    CLOBBERED = auto()
    PERIPHERAL = auto()
    ENGINE = auto()


def fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Stop(Structure):
    _fields_ = (*fields(c_uint32, "reason pc address in_handler"), ("detail", c_uint64))


class Totals(Structure):
    _fields_ = fields(c_uint64, "cycles instructions random_words rng_wait_cycles")


class Window(Structure):
    _fields_ = (("totals", Totals), *fields(c_uint32, "entry_sp last_node returned state"))


class Stack(Structure):
    _fields_ = fields(c_uint32, "top lowest limit")


class Frame(Structure):
    _fields_ = fields(c_uint32, "return_to sp caller callee")


class BankConfig(Structure):
    _fields_ = fields(c_uint32, "origin size alias has_alias wait executable is_flash")


class FlashConfig(Structure):
    _fields_ = fields(c_uint32, "wait_states read_bytes instruction_lines data_lines prefetch")


class TrngConfig(Structure):
    _fields_ = (
        ("batch_ticks", c_uint64),
        *fields(c_uint32, "batch_words batches_held free_running zeros strict lost_word"),
    )


class RngConditions(Structure):
    _fields_ = fields(c_uint32, "has_bus_clock has_own_clock has_seed_error had_seed_error is_guarded")


class InstructionCost(Structure):
    _fields_ = (*fields(c_uint64, "cycles executions"), ("address", c_uint32))


class CallNode(Structure):
    _fields_ = (("own", Totals), ("calls", c_uint64), *fields(c_uint32, "entry parent"))


Peripheral = ctypes.CFUNCTYPE(c_bool, c_uint32, c_uint32, c_bool, POINTER(c_uint32))

_WORDS = POINTER(c_uint32)
#: The result type, then the parameters after the first, which is always a pointer.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "load_engine": (c_char_p,),
    "open": (c_char_p, POINTER(BankConfig), c_uint32, c_uint32, Peripheral),
    "close": (None,),
    "memory": (c_void_p, c_uint32, c_uint32),
    "core_registers": (POINTER(c_uint32 * 16),),
    "fpu_registers": (POINTER(c_uint32 * 32),),
    "set_flash": (None, POINTER(FlashConfig)),
    "set_trng": (None, POINTER(TrngConfig)),
    "set_prng": (None, c_uint32),
    "set_stack_limit": (None, c_uint32),
    "set_vector_table": (None, c_uint32),
    "enable_all": (None,),
    "set_plain": (None, c_bool),
    "set_functions": (None, _WORDS, c_uint32),
    "await_call": (None, c_uint32, c_uint64, c_uint64, c_bool, _WORDS, c_uint32),
    "measure_all": (None, c_uint32, c_uint64, c_uint64, c_bool),
    "run": (POINTER(Stop), c_uint32, c_uint64),
    "window": (POINTER(Window),),
    "call_tree": (c_uint32, POINTER(c_void_p)),
    "call_frames": (c_uint32, POINTER(c_void_p)),
    "stacks": (c_uint32, POINTER(c_void_p)),
    "instruction_costs": (c_uint32, POINTER(c_void_p)),
    "stepped_instructions": (c_uint64,),
    "cycles": (c_uint64,),
    "ran_from_ram": (c_bool,),
    "early_rng_reads": (c_uint64,),
    "has_measured": (c_bool,),
    "make_flash_programmable": (None,),
    "break_counter": (None,),
    "forget_code": (None, c_uint32, c_uint32),
    "access": (c_bool, c_uint32, c_bool, _WORDS),
    "access_register": (None, ctypes.c_int, c_bool, _WORDS),
    "set_rng_conditions": (None, POINTER(RngConditions)),
    "rest_rng": (None, POINTER(c_uint64)),
    "pass_time": (None, c_uint64),
    "enter_fault": (c_uint32, c_uint32, c_uint32, c_uint32),
}


def find_or_build(library: native_build.Library = native_build.EMULATOR) -> Path:
    name = native_build.library_name(library)
    if (shipped := library.folder / name).is_file():
        return shipped
    from maskbench_worker.cache import Entry, turn, write_whole  # slow to import, and rarely needed

    # Loading a library that was cut short kills the process, so an entry beside it vouches for its bytes.
    cached, voucher = Entry("native", name).path, Entry("native", f"{name}.sha256")
    with turn(cached):
        if not cached.is_file() or voucher.read() != [hashlib.sha256(cached.read_bytes()).digest()]:
            with tempfile.TemporaryDirectory(prefix="maskbench-") as scratch:
                built = native_build.build_native(Path(scratch), library)
                contents = built.read_bytes()
            # An edit since `name` was taken gives the library another one.
            cached = cached.with_name(built.name)
            write_whole(cached, contents)
            Entry("native", f"{built.name}.sha256").write([hashlib.sha256(contents).digest()])
    return cached


@cache
def native() -> ctypes.CDLL:
    """The library, built on first use unless it came with the package."""
    try:
        library = ctypes.CDLL(str(find_or_build()))
        engines = (native_build.package_dir("unicorn") / "lib").glob("libunicorn*2*")
    except (native_build.NativeBuildError, OSError) as error:
        raise MachineError(str(error)) from None
    for name, (result, *parameters) in _SIGNATURES.items():
        function = getattr(library, f"mb_{name}")
        function.restype, function.argtypes = result, [c_void_p, *parameters]
    if problem := library.mb_load_engine(bytes(next(engines, Path("libunicorn.so.2")))):
        raise CannotRunError(f"cannot load Unicorn: {problem.decode(errors='replace')}")
    return library
