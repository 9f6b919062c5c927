"""The emulator's part in an analysis: it boots the chip, and repeats the call that an interpreter made."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from maskbench_worker.analyses.scene import Scene
from maskbench_worker.emulator.abi import Reason
from maskbench_worker.emulator.direct_calls import load_data, pass_arguments
from maskbench_worker.emulator.machine import THUMB, Machine
from maskbench_worker.emulator.signature import signature_of
from maskbench_worker.subjects.subject import Loaded

#: An instruction is fetched as a whole word, even the last.
_FETCH_PADDING = 8


class Memory(NamedTuple):
    origin: int
    contents: bytes


@dataclass(frozen=True)
class Start:
    """The chip on entry to the call."""

    ram: Sequence[Memory]
    flash: Memory
    #: r0 to r15, then s0 to s31.
    registers: Sequence[int]
    #: Further addresses of the same memories, and memories that no code runs from or writes to.
    others: Sequence[Memory] = ()

    @property
    def banks(self) -> list[tuple[Memory, bool]]:
        """Each with whether it is RAM. Flash is the last."""
        memories = (*self.ram, *self.others, self.flash)
        return [(each, any(each.contents is ram.contents for ram in self.ram)) for each in memories]


class Witness(Machine):
    """A chip whose generator is always ready, like an interpreter's."""

    def __init__(self, loaded: Loaded, scene: Scene, max_cycles: int) -> None:
        super().__init__(loaded.image, loaded.profile, "free", strict_rng=scene.is_ours)
        self._scene, self._limit = scene, max_cycles
        self._stack_top = 0

    def boot(self) -> Start:
        flash = self.profile.flash
        if self._scene.is_ours:
            self.run(self.reset(flash.origin))
        self._stack_top = (
            self.image.symbols["mb_stack_top"].address if self._scene.is_ours else load_data(self)
        )
        for name, data in self._scene.secrets.public.items():
            self.write(self.image.symbols[name].address, data)
        self._enter(self._scene.entry, seed=0)
        stored = [each for each in self.image.segments if self.profile.bank_at(each.load_address) is flash]
        used = max((self._offset(each.load_address) + len(each.data) for each in stored), default=0)
        code = self.read(flash.origin, used) + bytes(_FETCH_PADDING)
        banks = sorted(self.profile.ram, key=lambda bank: bank is not self.profile.stack_bank)
        ram = [Memory(bank.origin, self.read(bank.origin, bank.size)) for bank in banks]
        others = [
            Memory(bank.alias, each.contents)
            for bank, each in zip(banks, ram, strict=True)
            if bank.alias is not None
        ]
        # Code runs from one address of the flash only, and an image may be linked for either.
        entry = self._scene.entry
        origin = entry - self._offset(entry) if self.profile.bank_at(entry) is flash else flash.origin
        others += [
            Memory(each, code) for each in (flash.origin, flash.alias) if each is not None and each != origin
        ]
        if signature := signature_of(self.profile):
            others.append(Memory(signature.bank.origin, signature.contents(self.profile)))
        return Start(ram, Memory(origin, code), [*self.registers, *self.fpu_registers], others)

    def _offset(self, address: int) -> int:
        """In its bank."""
        window = self.profile.window_at(address)
        assert window
        return address - window.start

    def repeat(
        self, start: Start, inputs: Iterable[tuple[int, bytes]], seeds: tuple[int, int], stack_of_setup: range
    ) -> None:
        """The seeds are those of the set-up and of the call."""
        for address, data in (*start.ram, *inputs):
            self.write(address, data)
        if self._scene.setup is not None:
            self._call(self._scene.setup, seeds[0], start)
            self._clear(start, stack_of_setup)
        self._call(self._scene.entry, seeds[1], start)

    def _clear(self, start: Start, span: range) -> None:
        for origin, contents in start.ram:
            first, end = max(span.start & ~3, origin), min(span.stop, origin + len(contents))
            if first < end:
                self.write(first, contents[first - origin : end - origin])

    def _enter(self, entry: int, seed: int) -> None:
        if self._scene.is_ours:
            self.prepare_direct_call(self._stack_top)
        else:
            pass_arguments(self, self._stack_top, self._scene.arguments)
        self.await_call(entry, seed=seed, max_cycles=self._limit)

    def _call(self, entry: int, seed: int, start: Start) -> None:
        self._enter(entry, seed)
        self.registers[:], self.fpu_registers[:] = [*start.registers[:16]], [*start.registers[16:]]
        if (stop := self.run(entry | THUMB)).reason != Reason.RETURNED:
            raise self.failure(stop)
