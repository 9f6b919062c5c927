"""One native tracer, seen from Python: it executes a call for a batch of traces at once."""

import ctypes
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from maskbench_worker.analyses.leakage import abi
from maskbench_worker.analyses.witness import Start
from maskbench_worker.failure import MachineError


class Site(NamedTuple):
    """An instruction that differs between traces."""

    address: int
    kind: abi.SiteKind
    #: Where the ways of a branch meet again, or 0 where its function returns.
    join: int = 0


def address_of(array: NDArray[Any] | None) -> int | None:
    return None if array is None else int(array.ctypes.data)


class Tracer:
    def __init__(self, start: Start, portable: bool = False) -> None:
        self._native = abi.native(portable)
        # The native side reads these very bytes for as long as it lives.
        self._start = start
        banks = [
            abi.Bank(ctypes.cast(contents, ctypes.c_void_p), origin, len(contents), is_ram)  # type: ignore[arg-type]
            for (origin, contents), is_ram in start.banks
        ]
        self._handle = self._native.leak_open((abi.Bank * len(banks))(*banks), len(banks))
        if not self._handle:
            raise MachineError("the leakage tracer has no room for this profile's memory")
        self._site_count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._native.leak_close(self._handle)

    def reset(self, sites: Sequence[Site] = ()) -> None:
        """`sites` must begin with those of the last reset."""
        for site in sites[self._site_count :]:
            self._native.leak_add_site(self._handle, *site)
        self._site_count = len(sites)
        self._native.leak_reset(self._handle)

    def write(self, where: int | NDArray[np.uint32], rows: NDArray[Any], taint: int = 0) -> None:
        """`where` is the first address, or that of each byte."""
        data = np.ascontiguousarray(rows)
        native, first = self._native, where if isinstance(where, int) else address_of(where)
        write = native.leak_write if isinstance(where, int) else native.leak_scatter
        if not write(self._handle, first, data.nbytes // abi.LANES, address_of(data), taint):
            raise ValueError(f"{np.min(where):#010x} is not in RAM")

    def read(self, address: int, size: int) -> NDArray[np.uint8]:
        data = np.empty((abi.LANES, size), np.uint8)
        if not self._native.leak_read(self._handle, address, size, address_of(data)):
            raise ValueError(f"{address:#010x} is not in RAM")
        return data

    def words(self, addresses: NDArray[np.uint32]) -> NDArray[np.void]:
        """What is known of the word of RAM at each."""
        found = np.empty(len(addresses), abi.WORD)
        self._native.leak_words(self._handle, address_of(addresses), len(addresses), address_of(found))
        return found

    def were_read(self, addresses: NDArray[np.uint32]) -> NDArray[np.bool_]:
        """For each byte, whether a run has loaded what was written there."""
        return np.asarray(self.words(addresses)["dealt_was_read"] >> addresses % 4 & 1, bool)

    def mark_as_state(self, words: NDArray[np.uint32]) -> None:
        self._native.leak_mark(self._handle, address_of(words), len(words))

    def restore(self, span: range) -> None:
        """To what every trace starts from."""
        words = np.arange(span.start & ~3, span.stop, 4, dtype=np.uint32)
        self._native.leak_restore(self._handle, address_of(words), len(words))

    def run(self, call: abi.Call, seeds: NDArray[np.uint64], recording: abi.Recording) -> abi.Outcome:
        outcome = self._native.leak_run(self._handle, call, address_of(seeds), recording)
        return abi.Outcome.from_buffer_copy(outcome.contents)

    def sites(self) -> NDArray[np.void]:
        """What each site saw in the last run."""
        size = self._site_count * abi.SITE.itemsize
        return np.frombuffer(ctypes.string_at(self._native.leak_sites(self._handle), size), abi.SITE)

    def join_of(self, branch: int, function: range) -> int:
        """The first instruction that every way from `branch` reaches, or 0 if they meet only on return."""
        successors = dict(self._flow_from(branch, function))
        bit = {address: 1 << index for index, address in enumerate([0, *successors])}
        # For each instruction, the set of those that lie on every way out of the function.
        unavoidable = dict.fromkeys(successors, (1 << len(bit)) - 1) | {0: bit[0]}
        before = None
        while unavoidable != before:
            before = dict(unavoidable)
            for address in sorted(successors, reverse=True):
                common = reduce(and_, (unavoidable[each] for each in successors[address]))
                unavoidable[address] = common | bit[address]
        ahead = [address for address in bit if address != branch and unavoidable[branch] & bit[address]]
        return max(ahead, key=lambda address: unavoidable[address].bit_count())

    def _flow_from(self, branch: int, function: range) -> Iterator[tuple[int, list[int]]]:
        """Each instruction in reach, with those that may follow it. 0 stands for leaving."""
        following = (ctypes.c_uint32 * 2)()
        waiting, seen = [(branch, 1)], {0, branch}
        while waiting:
            address, conditional = waiting.pop()
            count = self._native.leak_successors(self._handle, address, bool(conditional), following)
            reached = [each if each in function else 0 for each in following[:count]]
            yield address, reached
            still_conditional = self._native.leak_conditional_count(self._handle, address) or conditional - 1
            waiting += [(each, max(still_conditional, 0)) for each in set(reached) - seen]
            seen.update(reached)
