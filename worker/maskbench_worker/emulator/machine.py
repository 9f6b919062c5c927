"""One emulated chip with an image in it: the native core, seen from Python."""

import ctypes
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple, Self

from maskbench_core.chips.profiles import Bank, Profile
from maskbench_worker.calls import Measurement
from maskbench_worker.emulator import abi
from maskbench_worker.emulator.attribution import attribute
from maskbench_worker.emulator.chip import Chip, Clocks
from maskbench_worker.emulator.signature import signature_of
from maskbench_worker.emulator.stacks import check_inside_arrays, used_ranges
from maskbench_worker.emulator.stops import failure_of
from maskbench_worker.failure import MachineError, RunFailedError
from maskbench_worker.image.elf import Image

SP, LR = 13, 14
THUMB = 1
#: For what runs outside a measured call: start-up code and the harness.
_UNMEASURED_CYCLES = 50_000_000
#: Callee-saved registers start from values that no code produces by chance.
_CANARY = 0xCA11EE00
_CALLEE_SAVED, _FPU_CALLEE_SAVED = range(4, 12), range(16, 32)


class OpenCalls(NamedTuple):
    """What had not returned when a profiled run ended, the outermost first."""

    #: Where each function was entered, by a call or a tail call.
    entries: list[int]
    #: An address in each call instruction.
    sites: list[int]


def _bank_config(bank: Bank, is_flash: bool) -> abi.BankConfig:
    has_alias = bank.alias is not None
    return abi.BankConfig(
        bank.origin, bank.size, bank.alias or 0, has_alias, bank.wait, bank.executable, is_flash
    )


def _words(values: Sequence[int]) -> ctypes.Array[ctypes.c_uint32]:
    return (ctypes.c_uint32 * len(values))(*values)


class Machine:
    """With `strict_rng`, reading the RNG before a word is ready is a fault; otherwise it gives zero."""

    def __init__(self, image: Image, profile: Profile, rng: str, *, strict_rng: bool = True) -> None:
        self.image, self.profile = image, profile
        self._rng, self._strict_rng = rng, strict_rng
        self._lost_word = 0
        self._native = abi.native()
        self._handle = ctypes.c_void_p()
        self._error: BaseException | None = None
        self._max_cycles = _UNMEASURED_CYCLES
        self.stack_limit = 0
        self.had_wait_states = False
        self._peripheral = abi.Peripheral(self._serve_peripheral)
        banks = [_bank_config(bank, bank is profile.flash) for bank in profile.banks]
        signature = signature_of(profile)
        banks += [_bank_config(signature.bank, is_flash=True)] if signature else []
        configs = (abi.BankConfig * len(banks))(*banks)
        try:
            if problem := self._native.mb_open(
                ctypes.byref(self._handle), configs, len(banks), profile.peripheral_wait, self._peripheral
            ):
                raise MachineError(f"cannot start the emulator: {problem.decode()}")
            self._load()
            if signature:
                page = signature.contents(profile)
                ctypes.memmove(
                    self._native.mb_memory(self._open, signature.bank.origin, len(page)), page, len(page)
                )
        except BaseException:
            self.close()
            raise
        self.chip = self._make_chip()
        self.set_clocks(Clocks(profile.clock_hz, profile.trng.clock_hz, profile.flash_wait_states))

    def _make_chip(self) -> Chip:
        return Chip(self.profile, self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._handle:
            self._native.mb_close(self._handle)
            self._handle = ctypes.c_void_p()

    @property
    def _open(self) -> ctypes.c_void_p:
        if not self._handle:
            raise ValueError("the machine is closed")
        return self._handle

    def _load(self) -> None:
        self.image.check_fits(self.profile)
        for segment in self.image.segments:
            self.write(segment.load_address, segment.data)
        bounds = [edge for function in self.image.functions for edge in (function.address, function.end)]
        self._native.mb_set_functions(self._open, _words(bounds), len(bounds) // 2)
        self._native.mb_set_vector_table(self._open, self.profile.flash.origin)
        if self._rng == "prng" and "mb_prng_next" in self.image.symbols:
            self._native.mb_set_prng(self._open, self.image.symbols["mb_prng_next"].address)

    def set_clocks(self, clocks: Clocks) -> None:
        trng, art = self.profile.trng, self.profile.accelerator
        if self._rng in ("trng", "zero"):
            cycles = trng.batch_cycles(clocks.core_hz, clocks.rng_hz)
            shape = trng.batch_words, trng.batches_held, trng.free_running
        else:
            cycles, shape = Fraction(0 if self._rng in ("free", "prng") else self._rng), (1, 1, False)
        ticks = round(cycles * abi.TRNG_TICKS_PER_CYCLE)
        timing = abi.TrngConfig(ticks, *shape, self._rng == "zero", self._strict_rng, self._lost_word)
        flash = abi.FlashConfig(
            clocks.flash_wait_states,
            art.read_bytes,
            art.instruction_lines * clocks.instruction_cache,
            art.data_lines * clocks.data_cache,
            art.prefetch and clocks.prefetch,
        )
        self._native.mb_set_trng(self._open, timing)
        self._native.mb_set_flash(self._open, flash)
        self.clocks = clocks
        self.had_wait_states |= clocks.flash_wait_states > 0

    def plant_zero_read(self, number: int) -> None:
        """That read of each measured call, counted from 1, gives zero, as after a late seed error."""
        self._lost_word = number
        self.set_clocks(self.clocks)

    def set_stack_limit(self, limit: int) -> None:
        self._native.mb_set_stack_limit(self._open, limit)
        self.stack_limit = limit

    def set_plain(self, plain: bool) -> None:
        """Steps each instruction instead of predicting blocks: slower, with the same numbers."""
        self._native.mb_set_plain(self._open, plain)

    @property
    def registers(self) -> ctypes.Array[ctypes.c_uint32]:
        """r0 to r15, live."""
        registers: ctypes.Array[ctypes.c_uint32] = self._native.mb_core_registers(self._open).contents
        return registers

    @property
    def fpu_registers(self) -> ctypes.Array[ctypes.c_uint32]:
        """s0 to s31, live."""
        registers: ctypes.Array[ctypes.c_uint32] = self._native.mb_fpu_registers(self._open).contents
        return registers

    @property
    def stepped_instructions(self) -> int:
        return int(self._native.mb_stepped_instructions(self._open))

    @property
    def cycles(self) -> int:
        """Since power-on."""
        return int(self._native.mb_cycles(self._open))

    @property
    def ran_from_ram(self) -> bool:
        return bool(self._native.mb_ran_from_ram(self._open))

    @property
    def early_rng_reads(self) -> int:
        """Reads of the RNG's data register that found no fresh word."""
        return int(self._native.mb_early_rng_reads(self._open))

    @property
    def has_measured(self) -> bool:
        """Whether the awaited call has returned."""
        return bool(self._native.mb_has_measured(self._open))

    def _pieces(self, address: int, size: int) -> list[tuple[int, int]]:
        """Host addresses and lengths. A range may run from one bank into the next."""
        pieces = []
        while size:
            window = self.profile.window_at(address)
            if window is None:
                raise RunFailedError("fault", f"{self.profile.name} has no memory at {address:#010x}")
            length = min(size, window.stop - address)
            pieces.append((self._native.mb_memory(self._open, address, length), length))
            address, size = address + length, size - length
        return pieces

    def read(self, address: int, size: int) -> bytes:
        return b"".join(ctypes.string_at(host, length) for host, length in self._pieces(address, size))

    def read_word(self, address: int) -> int:
        return int.from_bytes(self.read(address, 4), "little")

    def write(self, address: int, data: bytes) -> None:
        for host, length in self._pieces(address, len(data)):
            ctypes.memmove(host, data, length)
            data = data[length:]

    def reset(self, vector_table: int) -> int:
        """Sets the core up as a reset does, and returns the reset handler."""
        self._native.mb_set_vector_table(self._open, vector_table)
        self.registers[SP], self.registers[LR] = self.read_word(vector_table) & ~3, 0xFFFF_FFFF
        return self.read_word(vector_table + 4)

    def prepare_direct_call(self, stack_top: int) -> None:
        """Does what start-up code and a caller would, so that a function can be entered directly."""
        self._native.mb_enable_all(self._open)
        for number in _CALLEE_SAVED:
            self.registers[number] = _CANARY + number
        self.registers[SP], self.registers[LR] = stack_top, abi.HOST_RETURN | THUMB

    def await_call(
        self, entry: int, *, seed: int, max_cycles: int, watched: Sequence[int] = (), profiled: bool = False
    ) -> None:
        """The next call of `entry` will be measured."""
        for number in _FPU_CALLEE_SAVED:
            self.fpu_registers[number] = _CANARY + number
        self._max_cycles = max_cycles
        self._native.mb_await_call(
            self._open, entry, seed, max_cycles, profiled, _words(watched), len(watched)
        )

    def measure_all(self, entry: int, *, seed: int, max_cycles: int, profiled: bool = False) -> None:
        """Everything from here to the call of `measurement` will be measured."""
        self._max_cycles = max_cycles
        self._native.mb_measure_all(self._open, entry, seed, max_cycles, profiled)

    def run(self, pc: int) -> abi.Stop:
        """Runs until something needs the host. Bit 0 of `pc` is the Thumb bit."""
        stop = abi.Stop.from_buffer_copy(self._native.mb_run(self._open, pc, _UNMEASURED_CYCLES).contents)
        error, self._error = self._error, None
        if isinstance(error, RunFailedError):
            raise RunFailedError(error.status, f"{error.message}, in {self.image.locate(stop.pc)}")
        if error:
            raise error
        return stop

    def failure(self, stop: abi.Stop) -> RunFailedError:
        """Why `stop` ends the run."""
        window = self._native.mb_window(self._open).contents
        return failure_of(
            stop, self, window.entry_sp, self._max_cycles if window.state else _UNMEASURED_CYCLES
        )

    def measurement(self) -> Measurement:
        window = self._native.mb_window(self._open).contents
        if window.state != abi.WINDOW_CLOSED:
            raise RunFailedError("fault", "the firmware stopped without calling the operation")
        nodes = self._records(self._native.mb_call_tree, abi.CallNode)
        costs = self._records(self._native.mb_instruction_costs, abi.InstructionCost)
        stacks = [range(each.lowest, each.top) for each in self._records(self._native.mb_stacks, abi.Stack)]
        check_inside_arrays(stacks[1:], self.image)
        used = used_ranges(stacks)
        return Measurement(
            returned=ctypes.c_int32(window.returned).value,
            cycles=window.totals.cycles,
            instructions=window.totals.instructions,
            rng_wait_cycles=window.totals.rng_wait_cycles,
            random_words=window.totals.random_words,
            stack_bytes=sum(map(len, used)),
            stacks=used,
            make_profile=partial(attribute, self.image, nodes, costs) if nodes else None,
        )

    def call_stack(self) -> range:
        """What the awaited call has taken so far of the stack that it began on."""
        stacks = self._records(self._native.mb_stacks, abi.Stack)
        return range(stacks[0].lowest, stacks[0].top) if stacks else range(0)

    def open_calls(self) -> OpenCalls:
        """Ends the measurement."""
        chain = [self._native.mb_window(self._open).contents.last_node]
        nodes = self._records(self._native.mb_call_tree, abi.CallNode)
        while chain[-1]:
            chain.append(nodes[chain[-1]].parent)
        frames = self._records(self._native.mb_call_frames, abi.Frame)
        entries = [nodes[node].entry for node in reversed(chain)] if nodes else []
        return OpenCalls(entries, [frame.return_to - 2 for frame in frames])

    def _records(self, getter: Callable[..., int], kind: type[ctypes.Structure]) -> Sequence[Any]:
        start = ctypes.c_void_p()
        array = kind * getter(self._open, ctypes.byref(start))
        return array.from_buffer_copy(ctypes.string_at(start, ctypes.sizeof(array)))  # type: ignore[return-value]

    def _serve_peripheral(
        self, address: int, size: int, writes: bool, value: ctypes.Array[ctypes.c_uint32]
    ) -> bool:
        try:
            if writes:
                self.chip.write(address, size, value[0])
            else:
                value[0] = self.chip.read(address, size)
        except BaseException as error:  # it cannot pass through C, so `run` raises it
            self._error = error
        return self._error is None
