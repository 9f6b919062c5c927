"""One native prover, seen from Python."""

import ctypes
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from maskbench_core.analyses.proof.report import MAX_PROOF_BYTES, NOTIONS, Notion
from maskbench_worker.analyses.proof import abi
from maskbench_worker.analyses.proof.abi import Ending
from maskbench_worker.analyses.witness import Start
from maskbench_worker.failure import MachineError

Words = NDArray[np.uint32]
Records = NDArray[np.void]


class EndedError(Exception):
    """The prover could not finish a step."""

    def __init__(self, ending: Ending, pc: int, detail: int) -> None:
        self.ending, self.pc, self.detail = ending, pc, detail


class Prover:
    def __init__(self, start: Start, shares: int) -> None:
        self._native, self.share_count = abi.native(), shares
        # The native side reads these very bytes for as long as it lives.
        self._start = start
        banks = [abi.Bank(contents, at, len(contents), is_ram) for (at, contents), is_ram in start.banks]
        self._handle = self._native.prove_open(
            (abi.Bank * len(banks))(*banks), len(banks), shares, MAX_PROOF_BYTES
        )
        if not self._handle:
            raise MachineError("the prover has no room for this profile's memory")
        self.found: abi.Findings = self._handle.contents

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._native.prove_close(self._handle)

    def _view(self, name: str) -> NDArray[Any]:
        """Until the next call, which may move it."""
        listed, dtype = getattr(self.found, name), np.dtype(abi.LISTS[name])
        memory = (ctypes.c_char * (listed.count * dtype.itemsize)).from_address(listed.at or 0)
        return np.frombuffer(memory, dtype) if listed.count else np.empty(0, dtype)

    def listed(self, name: str, at: Any = slice(None)) -> Any:
        """A copy of one of the lists of Findings, or of some of its entries."""
        return self._view(name)[at].copy()

    def probes_a_share(self) -> bool:
        taints, probes = self._view("words")["taint"], self._view("probes")
        return any((taints[probes[side]] & abi.Taint.SHARE).any() for side in ("new", "old"))

    def _call(self, name: str, *arguments: Any) -> None:
        passed = (each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments)
        ending = Ending(getattr(self._native, f"prove_{name}")(self._handle, *passed))
        if ending == Ending.OUT_OF_MEMORY and self.found.detail:
            raise MachineError("the worker ran out of memory")
        if ending != Ending.DONE:
            raise EndedError(ending, self.found.pc, self.found.detail)

    def deal(self, shares: Records) -> None:
        self._call("deal", shares, len(shares))

    def vary(self, address: int, size: int, as_what: abi.Op) -> None:
        self._call("vary", address, size, as_what)

    def note(self, notes: Records) -> None:
        self._call("note", notes, len(notes))

    def run(self, call: abi.Call) -> None:
        self._call("run", call)

    def restore(self, span: range) -> None:
        self._call("restore", span.start, len(span))

    def read(self, address: int, size: int) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        """The bytes in this run, and which of them may depend on a counter of time."""
        values, is_timed = np.empty((2, size), np.uint8)
        self._call("read", address, size, values, is_timed)
        return values, is_timed != 0

    def keep_outputs(self, outputs: Records) -> None:
        self._call("keep_outputs", outputs, len(outputs))

    def publish(self, address: int, size: int) -> None:
        self._call("publish", address, size)

    def compose(self, order: int, with_outputs: bool, max_work: int) -> None:
        self._call("compose", order, with_outputs, max_work)

    def prepare_search(self, notion: Notion) -> None:
        self._call("prepare_search", NOTIONS.index(notion))

    def count_tuples(self, size: int) -> float:
        return float(self._native.prove_count_tuples(self._handle, size))

    def search(self, size: int, max_work: int) -> None:
        self._call("search", size, max_work)

    def sample(self, words: Words, shares: Words, seed: int, frozen: int = 0) -> Words:
        """By word and lane, for `shares` by dealt share and lane."""
        values = np.empty((len(words), abi.LANES), np.uint32)
        wanted, dealt = (np.ascontiguousarray(each, np.uint32) for each in (words, shares))
        self._call("sample", wanted, len(words), dealt, seed, frozen, values)
        return values
