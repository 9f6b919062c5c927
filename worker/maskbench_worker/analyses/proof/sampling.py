"""Evaluates words of the call's graph for many sharings and masks."""

from collections.abc import Callable, Sequence

import numpy as np

from maskbench_core.workloads.dealing import Values
from maskbench_worker.analyses.proof import abi
from maskbench_worker.analyses.proof.call import SymbolicCall
from maskbench_worker.analyses.proof.prover import Words

#: Gives the shares of one batch of executions, by dealt share and lane.
Dealer = Callable[[], Words]


class Sampler:
    def __init__(self, call: SymbolicCall) -> None:
        self._call = call
        self.generator = np.random.default_rng([call.seed, 1])

    def sharing(self, secrets: Sequence[Values]) -> Dealer:
        """Fresh sharings of one row for each part, or of as many as there are lanes."""
        rows = [np.broadcast_to(part, (abi.LANES, part.shape[1])) for part in secrets]
        return lambda: self._call.inputs.words_in(self._call.secrets.deal(rows, self.generator))

    def random_secrets(self, count: int) -> list[Values]:
        return self._call.secrets.draw(count, self.generator)

    def sample(self, words: Words, dealer: Dealer, count: int, frozen: int = 0) -> Words:
        """By word and execution. The drawn shares of the indices in `frozen` are the same in all."""
        batches = [
            self._call.prover.sample(words, dealer(), int(self.generator.integers(1 << 63)), frozen)
            for _ in range(-(-count // abi.LANES))
        ]
        return np.hstack(batches)
