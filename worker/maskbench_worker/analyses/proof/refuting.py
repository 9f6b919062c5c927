"""Refutes sets of probes whose circuits are too large to count out, by sampling.

One set of samples suggests a sum of bits. Fresh ones must then show so wide a gap between its frequencies
that, by Hoeffding's inequality, equal distributions would give it with a chance below 2^-64.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil, log
from typing import Any

import numpy as np

from maskbench_core.analyses.proof.report import Notion
from maskbench_core.workloads.dealing import Values
from maskbench_worker.analyses.proof import abi
from maskbench_worker.analyses.proof.call import SymbolicCall
from maskbench_worker.analyses.proof.parities import best_parity, frequency
from maskbench_worker.analyses.proof.prover import Records, Words
from maskbench_worker.analyses.proof.sampling import Dealer, Sampler

#: N samples of each class show a gap g by chance with less than 2 exp(-N g^2). This allows for 2^16 attempts.
_CERTAIN = 81 * log(2)
#: In words evaluated for a batch: what the samples of one class may cost, and all samples together.
_CLASS_EFFORT, _TOTAL_EFFORT = 1 << 22, 1 << 29
_LEAST_SAMPLES, _MOST_SAMPLES, _MOST_CONFIRMING = 256, 2048, 1 << 16
_CONFIRMED_AT_ONCE, _MOST_BY_SHARES = 3, 8


@dataclass(frozen=True)
class ProbeSet:
    """By their numbers in the prover's lists."""

    probes: tuple[int, ...]
    outputs: tuple[int, ...] = ()
    #: Some of the dealt shares that it depends on, or may.
    shares: tuple[int, ...] = ()
    #: Once it is refuted: whether it depends on the secret itself.
    shows_secret: bool = False

    @classmethod
    def listed(cls, tuples: Records) -> list["ProbeSet"]:
        def numbers(each: Any, name: str) -> tuple[int, ...]:
            return tuple(each[f"{name}s"][: each[f"{name}_count"]].tolist())

        return [
            cls(numbers(each, "probe"), numbers(each, "output"), numbers(each, "share")) for each in tuples
        ]


class Refuter:
    def __init__(self, call: SymbolicCall, sampler: Sampler, notion: Notion) -> None:
        self._call, self._sampler, self._notion, self._prover = call, sampler, notion, call.prover
        notes = call.prover.listed("declared")
        self._public = np.unique(notes["word"][notes["kind"] == abi.NoteKind.PUBLIC])

    def refute(self, sets: Sequence[ProbeSet]) -> ProbeSet | None:
        """To show the secret breaks every notion."""
        for one, other in self._pairs_of_secrets() if sets else ():
            for found in self._telling(sets, self._sampler.sharing(one), self._sampler.sharing(other)):
                return replace(found, shares=(), shows_secret=True)
        return None if self._notion == "probing" else self._by_shares(sets[:_MOST_BY_SHARES])

    def _pairs_of_secrets(self) -> Iterator[tuple[list[Values], list[Values]]]:
        drawn, other = self._call.drawn, self._sampler.random_secrets(1)
        yield [0 * part for part in drawn], drawn
        yield drawn, other
        # What is declared public may show one secret, and so must stay as it is while another changes.
        for at in range(min(len(drawn), _MOST_BY_SHARES) if len(self._public) and len(drawn) > 1 else 0):
            yield drawn, [*drawn[:at], other[at], *drawn[at + 1 :]]

    def _by_shares(self, sets: Sequence[ProbeSet]) -> ProbeSet | None:
        """Changes one share, or for PINI all of one index, and leaves the other shares as they are."""
        records, dealt = self._call.inputs.records, self._sampler.sharing(self._call.drawn)()
        needed: dict[ProbeSet, list[int]] = defaultdict(list)
        is_pini = self._notion == "pini"
        numbers = (
            range(self._prover.share_count)
            if is_pini
            else sorted({n for each in sets for n in each.shares[:8]})
        )
        for number in numbers:
            changes = records["index"] == number if is_pini else np.arange(len(records)) == number
            before = dealt[:, :1].repeat(abi.LANES, axis=1)
            after = np.where(changes[:, None], dealt[:, 1:2], before)
            asked = [each for each in sets if is_pini or number in each.shares]
            for found in self._telling(asked, before.copy, after.copy):
                needed[found].append(number)
                if self._is_too_much(found, needed[found]):
                    return replace(found, shares=tuple(needed[found]))
        return None

    def _is_too_much(self, found: ProbeSet, needed: list[int]) -> bool:
        records = self._call.inputs.records[needed]
        if self._notion == "pini":
            given = self._call.outputs.records["index"][list(found.outputs)]
            return len(np.setdiff1d(records["index"], given)) > len(found.probes)
        allowed = len(found.probes) + len(found.outputs) * (self._notion == "ni")
        halves = np.unique(np.stack([records["input"], records["index"]]), axis=1)
        return bool(np.bincount(halves[0]).max() > allowed)

    def _words(self, seen: ProbeSet) -> Words:
        probes = self._prover.listed("probes", list(seen.probes))
        words = np.unique(
            [*probes["old"], *probes["new"], *self._prover.listed("outputs", list(seen.outputs))["word"]]
        )
        nonzero: Words = words[words != 0]
        return nonzero

    def _samples(self, words: Words, dealers: tuple[Dealer, Dealer], count: int) -> list[Words] | None:
        """None unless all that is declared public stays as in the run, since that may show by design."""
        if self._prover.found.sampled > _TOTAL_EFFORT:
            return None
        both = [self._sampler.sample(np.concatenate([words, self._public]), each, count) for each in dealers]
        public = self._prover.listed("words", self._public)["bits"][:, None]
        if any((each[len(words) :] != public).any() for each in both):
            return None
        return [each[: len(words)] for each in both]

    def _telling(self, sets: Sequence[ProbeSet], *dealers: Dealer) -> Iterator[ProbeSet]:
        """Some of those whose distributions differ between the two dealers."""
        seen, pair = [self._words(each) for each in sets], (dealers[0], dealers[1])
        words = np.unique(np.concatenate([np.empty(0, np.uint32), *seen]))
        affordable = abi.LANES * _CLASS_EFFORT // self._prover.found.words.count
        count = min(max(affordable // len(sets or [0]), _LEAST_SAMPLES), _MOST_SAMPLES)
        if not len(words) or not (both := self._samples(words, pair, count)):
            return
        best = [best_parity(*(each[np.searchsorted(words, own)] for each in both)) for own in seen]
        # A clear gap in an early probe is the likeliest cause.
        ranked = sorted(range(len(sets)), key=lambda at: -round(min(best[at][0], 0.3), 1))
        for at in ranked[: max(_CONFIRMED_AT_ONCE, _MOST_BY_SHARES * (len(sets) <= _MOST_BY_SHARES))]:
            gap, parity = best[at]
            # Chance alone gives about this much among so many sums.
            if gap < 3.5 / count**0.5:
                continue
            needed = min(ceil(3 * _CERTAIN / gap**2), max(affordable, 4 * _LEAST_SAMPLES), _MOST_CONFIRMING)
            fresh = self._samples(seen[at], pair, needed)
            if (
                fresh
                and needed * (frequency(parity, fresh[0]) - frequency(parity, fresh[1])) ** 2 >= _CERTAIN
            ):
                yield sets[at]
