"""Makes the call of a batch of traces, with all that has to come before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from maskbench_core.workloads.dealing import Deal
from maskbench_worker.analyses.leakage import abi
from maskbench_worker.analyses.leakage.tracer import Site, Tracer, address_of
from maskbench_worker.analyses.peripherals import Peripherals
from maskbench_worker.analyses.protocol import CannotAssessError
from maskbench_worker.analyses.scene import Scene
from maskbench_worker.analyses.witness import Start
from maskbench_worker.emulator.chip import Chip
from maskbench_worker.emulator.machine import SP
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image

Seeds = NDArray[np.uint64]
Words = NDArray[np.uint32]


class Input(NamedTuple):
    #: Its first address, or that of each byte.
    where: int | NDArray[np.uint32]
    rows: NDArray[Any]
    taint: abi.Taint


@dataclass(frozen=True)
class Batch:
    index: int
    #: How many lanes of each class count as traces.
    used: tuple[int, int]
    deal: Deal
    inputs: list[Input]
    seeds: Seeds
    noise_seed: int

    @property
    def setup_seeds(self) -> Seeds:
        return np.random.default_rng(self.seeds).integers(1 << 63, size=abi.LANES, dtype=np.uint64)


class StoppedError(Exception):
    """The call did not return."""

    def __init__(self, outcome: abi.Outcome) -> None:
        self.outcome = outcome


@dataclass
class Caller:
    image: Image
    start: Start
    #: Its registers are those that every batch starts from.
    chip: Chip
    scene: Scene
    zero_masks: bool
    max_steps: int
    #: What the set-up function took in the last batch.
    stack_of_setup: range = range(0)

    def call(
        self,
        tracer: Tracer,
        sites: Sequence[Site],
        batch: Batch,
        recording: abi.Recording,
        *,
        with_masks: bool = False,
        state: Words | None = None,
    ) -> abi.Outcome:
        """`with_masks` overrides zero masks. `state` is followed until it meets a share."""
        scene, zero_masks = self.scene, self.zero_masks and not with_masks
        entries, public = np.array(scene.public_functions, np.uint32), np.empty((0, abi.LANES), np.uint8)
        if scene.public_symbols:
            # Only the end of the call shows what is public, so an untraced one comes first.
            chip = self._prepare(tracer, sites, batch, zero_masks)
            self._run(tracer, chip, batch.seeds, abi.Recording(), entry=scene.entry, zero_masks=zero_masks)
            contents = np.hstack([tracer.read(each.address, each.size) for each in scene.public_symbols])
            public = np.ascontiguousarray(np.unique(contents.T, axis=0))
        chip = self._prepare(tracer, sites, batch, zero_masks)
        if state is not None:
            tracer.mark_as_state(state)
        return self._run(
            tracer,
            chip,
            batch.seeds,
            recording,
            entry=scene.entry,
            traced_entry=scene.traced_entry,
            zero_masks=zero_masks,
            public_entries=address_of(entries),
            public_entry_count=len(entries),
            public_bytes=address_of(public),
            public_byte_count=len(public),
        )

    def updated_words(self, tracer: Tracer, outcome: abi.Outcome) -> Words:
        """Those that the last call loaded and then stored, and that hold neither a share nor a mask."""
        banks = [np.arange(at, at + len(contents), 4, dtype=np.uint32) for at, contents in self.start.ram]
        words = np.concatenate(banks)
        words = words[(words < outcome.lowest_sp) | (words >= self.start.registers[SP])]
        known = tracer.words(words)
        updated: Words = words[
            (known["use"] == abi.Use.LOADED_FIRST | abi.Use.STORED) & (known["taint"] == 0)
        ]
        return updated

    def _prepare(self, tracer: Tracer, sites: Sequence[Site], batch: Batch, zero_masks: bool) -> Peripherals:
        chip = Peripherals(self.chip)
        tracer.reset(sites)
        for each in batch.inputs:
            tracer.write(*each)
        if (setup := self.scene.setup) is not None:
            done = self._run(
                tracer, chip, batch.setup_seeds, abi.Recording(), entry=setup, zero_masks=zero_masks
            )
            # What it leaves on its stack is not the call's to answer for.
            self.stack_of_setup = stack = range(done.lowest_sp, self.start.registers[SP])
            tracer.restore(stack)
        return chip

    def _run(
        self, tracer: Tracer, chip: Peripherals, seeds: Seeds, recording: abi.Recording, **fields: Any
    ) -> abi.Outcome:
        call = abi.Call(
            tuple(self.start.registers), max_steps=self.max_steps, peripheral=chip.callback(), **fields
        )
        outcome = tracer.run(call, seeds, recording)
        if isinstance(chip.error, RunFailedError):
            raise CannotAssessError(f"a traced call {chip.error.message}, in {self.image.locate(outcome.pc)}")
        if chip.error:
            raise chip.error
        if outcome.ending != abi.Ending.RETURNED:
            raise StoppedError(outcome)
        return outcome
