"""The emulator's part in a leakage test: it boots the chip, and it vouches for the tracer."""

from collections.abc import Mapping

import numpy as np

from maskbench_core.chips.profiles import Profile
from maskbench_worker.analyses.leakage import abi
from maskbench_worker.analyses.leakage.simulation import Simulation
from maskbench_worker.analyses.leakage.tracer import Memory, Start
from maskbench_worker.analyses.protocol import CannotAssessError
from maskbench_worker.emulator.abi import Reason
from maskbench_worker.emulator.machine import THUMB, Machine
from maskbench_worker.image.elf import Image

_COMPARED_BYTES = 1 << 14
#: An instruction is fetched as a whole word, even the last.
_FETCH_PADDING = 8


class Witness(Machine):
    """A chip whose generator is always ready, like the tracer's."""

    def __init__(self, image: Image, profile: Profile, entry: int, max_cycles: int) -> None:
        super().__init__(image, profile, "free")
        self._entry, self._limit = entry, max_cycles

    def boot(self, public: Mapping[str, bytes]) -> Start:
        flash = self.profile.flash
        self.run(self.reset(flash.origin))
        for name, data in public.items():
            self.write(self.image.symbols[name].address, data)
        self._enter(seed=0)
        ends = (each.load_address + len(each.data) - flash.origin for each in self.image.segments)
        used = max(end for end in ends if 0 <= end <= flash.size)
        banks = sorted(self.profile.ram, key=lambda bank: bank is not self.profile.stack_bank)
        return Start(
            [Memory(bank.origin, self.read(bank.origin, bank.size)) for bank in banks],
            Memory(flash.origin, self.read(flash.origin, used) + bytes(_FETCH_PADDING)),
            [*self.registers, *self.fpu_registers],
        )

    def vouch_for(self, simulation: Simulation) -> None:
        """Runs one trace of each class untraced, and compares all of RAM with the tracer's."""
        with_masks = abi.Call.from_buffer_copy(simulation.call)
        with_masks.zero_masks = False
        batch, start = simulation.learn_shape(with_masks), simulation.start
        for lane in (0, abi.HALF):
            for origin, contents in start.ram:
                self.write(origin, contents)
            for address, (rows, _) in batch.inputs.items():
                self.write(address, rows[lane].tobytes())
            self._enter(int(batch.seeds[lane]))
            self.registers[:], self.fpu_registers[:] = [*start.registers[:16]], [*start.registers[16:]]
            if (stop := self.run(self._entry | THUMB)).reason != Reason.RETURNED:
                raise self.failure(stop)
            for origin, contents in start.ram:
                self._compare(simulation, lane, range(origin, origin + len(contents)))

    def _enter(self, seed: int) -> None:
        self.prepare_direct_call(self.image.symbols["mb_stack_top"].address)
        self.await_call(self._entry, seed=seed, max_cycles=self._limit)

    def _compare(self, simulation: Simulation, lane: int, bank: range) -> None:
        for address in bank[::_COMPARED_BYTES]:
            size = min(_COMPARED_BYTES, bank.stop - address)
            untraced = np.frombuffer(self.read(address, size), np.uint8)
            if (differs := simulation.tracers[0].read(address, size)[lane] != untraced).any():
                first = address + differs.argmax()
                raise CannotAssessError(
                    f"a traced and an untraced call left different bytes at {first:#010x}"
                )
