"""Whether a quiet test could have seen its secrets at all."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from maskbench_core.records.specs import RunSpec
from maskbench_worker.analyses.leakage.abi import Taint
from maskbench_worker.analyses.leakage.simulation import Simulation
from maskbench_worker.calls import WORD_BYTES

#: By symbol, which of its words the call loaded.
Reads = Mapping[str, NDArray[np.bool_]]


def why_blind(spec: RunSpec, simulation: Simulation, reads: Reads) -> str | None:
    if unread := [name for name, words in reads.items() if not words.any()]:
        return f"the call never read {' or '.join(unread)}, so the test says nothing about that secret"
    for secret in spec.own_code.secrets if spec.own_code else []:
        # Assembly often leaves a symbol's size out, which reads as 0.
        size, dealt = simulation.image.symbols[secret.symbol].size, WORD_BYTES * spec.shares * secret.words
        if size > dealt:
            declared = f"`uint32_t [{spec.shares}][{secret.words}]` has {dealt:,}"
            return (
                f"{secret.symbol} has {size:,} bytes, and {declared}, so its shares may not lie where the "
                "call reads them; correct `words`, or the array"
            )
    if not simulation.shape.traced_taint & Taint.SHARE:
        traced = simulation.test.within or "the call"
        return f"{traced} never works on a share, so the test says nothing about it"
    return None


def read_in_part(spec: RunSpec, reads: Reads) -> list[str]:
    """A catalogue variant reads all shares, or its output would be wrong."""
    names = [secret.symbol for secret in spec.own_code.secrets] if spec.own_code else []
    return [name for name in names if not reads[name].reshape(spec.shares, -1).all(axis=0).any()]
