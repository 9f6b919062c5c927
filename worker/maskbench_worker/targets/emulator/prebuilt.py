"""Runs a user's own ELF, unmodified: one function of it, or all of it from reset."""

import ctypes
import re
from collections.abc import Sequence
from random import Random

from maskbench_core.analyses.profiling import PROFILE_ARTIFACT
from maskbench_core.chips.profiles import Profile
from maskbench_core.errors import BadInputError
from maskbench_core.records.metrics import Metrics
from maskbench_core.records.results import Conditions
from maskbench_worker.calls import WORD_BYTES, Measurement
from maskbench_worker.emulator import semihosting
from maskbench_worker.emulator.abi import Reason, Stop
from maskbench_worker.emulator.conditions import observed_conditions
from maskbench_worker.emulator.direct_calls import load_data, pass_arguments, segments_in_ram
from maskbench_worker.emulator.machine import THUMB, Machine
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image
from maskbench_worker.run import Run
from maskbench_worker.subjects.call_inputs import PlacedInputs
from maskbench_worker.subjects.subject import Loaded, cycle_limit
from maskbench_worker.targets.emulator.prebuilt_ending import why_it_gave_up
from maskbench_worker.targets.emulator.prebuilt_entry import check_entry, initial_stack

_LISTED_STACKS = 8
_RETURN_FROM_RESET = 0xFFFF_FFFE


def run_unmodified(run: Run, loaded: Loaded) -> Metrics:
    """A failure keeps what the firmware had printed."""
    spec, image = run.spec, loaded.image
    assert spec.prebuilt
    try:
        entry = check_entry(image, spec.prebuilt.call, spec.prebuilt.file)
        inputs = PlacedInputs.of(spec, loaded)
        with Machine(image, loaded.profile, spec.rng, strict_rng=False) as machine:
            started = _PrebuiltRun(machine, spec.seed, cycle_limit(spec))
            try:
                measurement = started.call(entry, inputs) if spec.prebuilt.call else started.boot(entry)
            finally:
                run.conditions |= (seen := started.conditions())
                lines = [(seen.output or "").rstrip("\n"), *seen.notes]
                run.log += "".join(f"{line}\n" for line in lines if line)
    except BadInputError as error:
        raise RunFailedError("build_failed", str(error)) from None
    if measurement.profile:
        run.artifacts[PROFILE_ARTIFACT] = measurement.profile.model_dump_json().encode()
    return _metrics(measurement, image, loaded.profile)


def _metrics(measurement: Measurement, image: Image, profile: Profile) -> Metrics:
    # Code that keeps data in sp has no depth.
    has_depth = measurement.stack_bytes <= sum(bank.size for bank in profile.ram)
    return Metrics(
        cycles=measurement.cycles,
        instructions=measurement.instructions,
        rng_wait_cycles=measurement.rng_wait_cycles,
        random_bytes=measurement.random_words * WORD_BYTES,
        stack_bytes=measurement.stack_bytes if has_depth else None,
        code_bytes=sum(len(segment.data) for segment in image.segments),
        static_ram_bytes=sum(segment.size for segment in segments_in_ram(image, profile)),
    )


class _PrebuiltRun:
    def __init__(self, machine: Machine, seed: int, max_cycles: int) -> None:
        self._machine, self._image, self._profile = machine, machine.image, machine.profile
        self._seed, self._max_cycles = seed, max_cycles
        self._semihost = semihosting.Semihost(machine)
        self._stack_top = self._profile.stack_bank.end
        self._returned: int | None = None
        self._notes: list[str] = []

    def conditions(self) -> Conditions:
        """What is known of the run, however it ended."""
        machine, profile = self._machine, self._profile
        banks = (profile.bank_at(segment.address) for segment in segments_in_ram(self._image, profile))
        data_banks = list(dict.fromkeys(bank.name for bank in banks if bank))
        stack_bank = profile.bank_at(self._stack_top - WORD_BYTES) or profile.stack_bank
        observed, early = observed_conditions(machine), machine.early_rng_reads
        too_early = [f"reads of the RNG that came too early and got zero: {early:,}"] * bool(early)
        names = ", ".join(sorted(machine.chip.inert))
        inert = [f"set up, but doing nothing here and raising no interrupt: {names}"] * bool(names)
        output = self._output().replace("\0", "\\x00")
        return observed | Conditions(
            data_bank=",".join(data_banks) or None,
            stack_bank=stack_bank.name,
            notes=[*self._notes, *observed.notes, *too_early, *inert],
            returned=self._returned,
            output=re.sub(r"\r+\n|\n\r", "\n", output),
        )

    def _output(self) -> str:
        return self._machine.chip.output.decode(errors="replace")

    def call(self, entry: int, inputs: PlacedInputs) -> Measurement:
        machine = self._machine
        load_data(machine)
        for address, data in inputs.dealt(random := Random(f"measured {self._seed}")).items():
            machine.write(address, data)
        if inputs.setup is not None:
            self._call(inputs.setup, inputs.arguments, random.getrandbits(63))
        measurement = self._call(entry, inputs.arguments, self._seed)
        self._returned = measurement.returned
        return measurement

    def _call(self, entry: int, arguments: Sequence[int], seed: int) -> Measurement:
        machine = self._machine
        pass_arguments(machine, self._profile.stack_bank.end, arguments)
        machine.await_call(entry, seed=seed, max_cycles=self._max_cycles, profiled=True)
        stop = self._run(entry | THUMB)
        has_returned = machine.has_measured
        if not has_returned:
            self._check_not_given_up(stop, None)
        if self._semihost.exit_status is not None:
            raise RunFailedError("fault", f"exited instead of returning, in {self._image.locate(stop.pc)}")
        if not has_returned:
            raise machine.failure(stop)
        return self._ended(stop, [Reason.RETURNED])

    def boot(self, table: int) -> Measurement:
        machine = self._machine
        self._stack_top = initial_stack(self._image, table, self._profile)
        machine.chip.follow_firmware()
        reset = machine.reset(table)
        machine.measure_all(reset & ~THUMB, seed=self._seed, max_cycles=self._max_cycles, profiled=True)
        stop = self._run(reset)
        self._check_not_given_up(stop, table)
        endings = {Reason.IDLE: "in an idle loop", Reason.BREAKPOINT: "at a breakpoint"}
        if stop.address == _RETURN_FROM_RESET:
            endings[Reason.RETURNED] = "by returning from the reset handler"
        if self._semihost.exit_status is not None:
            self._returned = self._semihost.exit_status
            endings[Reason.BREAKPOINT] = f"by exiting with status {self._returned}"
        elif stop.reason == Reason.IDLE and self._image.name_at(stop.pc) == "_exit":
            self._returned = ctypes.c_int32(machine.registers[0]).value
        measurement = self._ended(stop, list(endings))
        self._notes.insert(0, f"ended {endings[Reason(stop.reason)]}, in {self._image.locate(stop.pc)}")
        if not self._image.all_symbols:
            self._notes.append("the image is stripped, so an abort that prints nothing would look the same")
        return measurement

    def _check_not_given_up(self, stop: Stop, table: int | None) -> None:
        calls = self._machine.open_calls()
        if why := why_it_gave_up(self._image, calls, stop.pc, table, self._output()):
            raise RunFailedError("fault", f"{why}; it ended in {self._image.locate(stop.pc)}")

    def _ended(self, stop: Stop, clean_ends: Sequence[Reason]) -> Measurement:
        if stop.reason not in clean_ends or stop.in_handler:
            raise self._machine.failure(stop)
        measurement = self._machine.measurement()
        if any(stack.stop != self._stack_top for stack in measurement.stacks):
            stacks = sorted(measurement.stacks, key=len, reverse=True)
            depths = ", ".join(
                f"{len(stack):,} bytes below {stack.stop:#010x}" for stack in stacks[:_LISTED_STACKS]
            )
            rest = f", and {len(stacks) - _LISTED_STACKS:,} more" * (len(stacks) > _LISTED_STACKS)
            self._notes.append(f"the stack pointer was switched, and each stack is counted: {depths}{rest}")
            self._stack_top = stacks[0].stop
        return measurement

    def _run(self, pc: int) -> Stop:
        machine, instruction = self._machine, semihosting.INSTRUCTION
        while True:
            stop = machine.run(pc)
            if stop.reason != Reason.BREAKPOINT or machine.read(stop.pc, len(instruction)) != instruction:
                return stop
            try:
                self._semihost.serve()
            except RunFailedError as failure:
                where = self._image.locate(stop.pc)
                raise RunFailedError(failure.status, f"{failure.message}, in {where}") from None
            if self._semihost.exit_status is not None:
                return stop
            pc = (stop.pc + len(instruction)) | THUMB
