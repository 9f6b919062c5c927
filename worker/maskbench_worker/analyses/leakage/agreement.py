"""The emulator's part in a leakage test: it boots the chip, and it vouches for the tracer."""

import numpy as np

from maskbench_worker.analyses.leakage import abi
from maskbench_worker.analyses.leakage.caller import Batch
from maskbench_worker.analyses.leakage.scene import Scene
from maskbench_worker.analyses.leakage.simulation import Simulation
from maskbench_worker.analyses.leakage.tracer import Memory, Start
from maskbench_worker.analyses.protocol import CannotAssessError
from maskbench_worker.emulator.abi import Reason
from maskbench_worker.emulator.direct_calls import load_data, pass_arguments
from maskbench_worker.emulator.machine import THUMB, Machine
from maskbench_worker.emulator.signature import signature_of
from maskbench_worker.subjects.call_inputs import runs_of
from maskbench_worker.subjects.subject import Loaded

_COMPARED_BYTES = 1 << 14
#: An instruction is fetched as a whole word, even the last.
_FETCH_PADDING = 8


class Witness(Machine):
    """A chip whose generator is always ready, like the tracer's."""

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

    def vouch_for(self, simulation: Simulation) -> None:
        """Runs one trace of each class untraced, and compares all of RAM with the tracer's."""
        batch, start = simulation.learn_shape(with_masks=True), simulation.start
        for lane in (0, abi.HALF):
            self._deal(start, batch, lane)
            if self._scene.setup is not None:
                self._call(self._scene.setup, int(batch.setup_seeds[lane]), start)
                self._clear(start, simulation.caller.stack_of_setup)
            self._call(self._scene.entry, int(batch.seeds[lane]), start)
            for origin, contents in start.ram:
                self._compare(simulation, lane, range(origin, origin + len(contents)))

    def _deal(self, start: Start, batch: Batch, lane: int) -> None:
        for origin, contents in start.ram:
            self.write(origin, contents)
        for where, rows, _ in batch.inputs:
            runs = [(where, rows[lane].tobytes())] if isinstance(where, int) else runs_of(where, rows[lane])
            for address, data in runs:
                self.write(address, data)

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

    def _compare(self, simulation: Simulation, lane: int, bank: range) -> None:
        tracer = simulation.tracers[0]
        for address in bank[::_COMPARED_BYTES]:
            size = min(_COMPARED_BYTES, bank.stop - address)
            untraced = np.frombuffer(self.read(address, size), np.uint8)
            differing = (address + np.flatnonzero(tracer.read(address, size)[lane] != untraced)).astype(
                np.uint32
            )
            # The tracer's counters count instructions.
            if len(wrong := differing[tracer.words(differing)["taint"] & abi.Taint.CLOCK == 0]):
                raise CannotAssessError(
                    f"a traced and an untraced call left different bytes at {wrong[0]:#010x}"
                )
