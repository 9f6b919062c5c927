"""From a call's graph to an outcome: by composition if that works, and otherwise probe set by probe set."""

from dataclasses import dataclass, field

import numpy as np

from maskbench_core.analyses.proof.report import Method, Notion, ProofOutcome
from maskbench_worker.analyses.proof import declarations
from maskbench_worker.analyses.proof.abi import Ending
from maskbench_worker.analyses.proof.call import SymbolicCall
from maskbench_worker.analyses.proof.giving_up import GaveUpError, why_not_composed
from maskbench_worker.analyses.proof.prover import EndedError
from maskbench_worker.analyses.proof.refuting import ProbeSet, Refuter
from maskbench_worker.analyses.proof.sampling import Sampler

#: The prover counts its work, so that a slow machine gives the same outcome. This is about a second's worth.
WORK_A_SECOND = 100_000_000
_BRIEF_SECONDS = 1
_MOST_SUSPECTS = 48


@dataclass(frozen=True)
class Decision:
    outcome: ProofOutcome
    method: Method | None = None
    #: The one that refutes, or those that could not be cleared.
    sets: list[ProbeSet] = field(default_factory=list)
    #: Of an `unknown`: what stopped each method, and the instruction to blame.
    obstacles: list[str] = field(default_factory=list)
    pc: int | None = None


class Decider:
    def __init__(self, call: SymbolicCall, notion: Notion, order: int, max_seconds: int) -> None:
        self._call, self._prover, self._notion, self._order = call, call.prover, notion, order
        self._seconds, self._sampler = max_seconds, Sampler(call)
        self._refuter = Refuter(call, self._sampler, notion)
        self._search_obstacle: str | None = None
        self._doubts: list[ProbeSet] = []

    def decide(self) -> Decision:
        obstacle = self._compose()
        declarations.check_public_values(self._call, self._sampler)
        if not obstacle:
            return Decision("proved", "composition")
        suspects = self._suspects()
        if refuted := self._search(suspects):
            return refuted
        if not self._search_obstacle:
            return Decision("proved", "enumeration")
        obstacles = [
            f"keeping the share indices apart gives no proof, since {obstacle.reason}",
            self._search_obstacle,
        ]
        return Decision("unknown", None, suspects or self._doubts[:1], obstacles, obstacle.pc)

    def _compose(self) -> GaveUpError | None:
        try:
            self._check_composition()
        except GaveUpError as obstacle:
            return obstacle
        return None

    def _check_composition(self) -> None:
        prover = self._prover
        try:
            prover.compose(self._order, self._notion != "probing", self._seconds * WORK_A_SECOND)
        except EndedError as ended:
            if ended.ending != Ending.OUT_OF_WORK:
                raise
            if not prover.found.fault:
                raise GaveUpError(
                    f"the sets of probes on an unmasking take more than {self._limit}"
                ) from None
        if prover.found.fault:
            faulty = self._prover.listed("origins")
            faulty = faulty[faulty["fault"] == prover.found.fault]
            pc = faulty["address"][faulty["first"].argmin()] if len(faulty) else None
            pc = pc or prover.listed("words", prover.found.faulty_word)["pc"]
            raise GaveUpError(why_not_composed(prover.found.fault), int(pc) or None)
        if self._notion == "sni":
            raise GaveUpError("that shows PINI, which does not imply SNI")
        declarations.check_last_shares(self._call, self._sampler)

    @property
    def _limit(self) -> str:
        return f"the {self._seconds:,} s of `max_seconds`"

    def _suspects(self) -> list[ProbeSet]:
        """The first and last probe of each place that composition failed at, the gravest faults first."""
        origins = self._prover.listed("origins")
        faulty = np.sort(origins[origins["fault"] != 0], order=["fault", "first"])
        numbers = np.stack([faulty["first"], faulty["last"]], axis=1).ravel().tolist()
        return [ProbeSet((number,)) for number in dict.fromkeys(numbers)][:_MOST_SUSPECTS]

    def _search(self, suspects: list[ProbeSet]) -> Decision | None:
        """Gives a refutation. Without one, it has a proof unless it leaves an obstacle."""
        prover, found = self._prover, self._prover.found
        try:
            prover.prepare_search(self._notion)
        except EndedError:
            self._search_obstacle = "the call is too long for a search of its probes"
            return self._sampled(suspects)
        if not found.searches_all:
            self._search_obstacle = (
                f"the search takes in only the first {found.searched:,} of {found.probes.count:,} probes"
            )
        for size in range(1, self._order + 1):
            self._search_size(size)
            if leaks := ProbeSet.listed(prover.listed("leaks")):
                return Decision("refuted", "enumeration", leaks)
            doubts = ProbeSet.listed(prover.listed("doubts"))
            if doubts and not self._search_obstacle:
                self._search_obstacle, self._doubts = (
                    "the search met a set of probes that it cannot decide",
                    doubts,
                )
            if self._search_obstacle and (refuted := self._sampled([*suspects, *doubts])):
                return refuted
            suspects = [] if self._search_obstacle else suspects
        return None

    def _search_size(self, size: int) -> None:
        """A brief search shows what the whole would take, and may refute even where that is too much."""
        found = self._prover.found
        work, tuples = found.work, found.tuples
        if self._searches(size, work + _BRIEF_SECONDS * WORK_A_SECOND) or self._search_obstacle:
            return
        seconds_for_each = (found.work - work) / max(found.tuples - tuples, 1) / WORK_A_SECOND
        counts = {each: self._prover.count_tuples(each) for each in range(size, self._order + 1)}
        seconds = sum(count * seconds_for_each * each / size for each, count in counts.items())
        if seconds > self._seconds:
            self._search_obstacle = (
                f"a search of all {sum(counts.values()):.3g} sets of probes would take about "
                f"{seconds:.3g} s, which is more than {self._limit}"
            )
        elif not found.doubts.count and not self._searches(size, self._seconds * WORK_A_SECOND):
            self._search_obstacle = f"the search did not end within {self._limit}"

    def _searches(self, size: int, max_work: int) -> bool:
        """Whether it gets to the end."""
        try:
            self._prover.search(size, max_work)
        except EndedError:
            return False
        return True

    def _sampled(self, sets: list[ProbeSet]) -> Decision | None:
        found = self._refuter.refute(sets)
        return Decision("refuted", "sampling", [found]) if found else None
