"""Whether a quiet test could have seen its secrets at all."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from maskbench_core.analyses.secrets import Secret
from maskbench_core.records.specs import RunSpec
from maskbench_core.workloads.layouts import stored_shares
from maskbench_worker.analyses.leakage.abi import Taint
from maskbench_worker.analyses.leakage.simulation import Simulation
from maskbench_worker.subjects.call_inputs import why_misdeclared

#: By secret, which of its bytes the call loaded.
Reads = Mapping[str, NDArray[np.bool_]]


def _secrets(spec: RunSpec) -> list[Secret]:
    return spec.call_inputs.secrets if spec.call_inputs else []


def why_blind(spec: RunSpec, simulation: Simulation, reads: Reads) -> str | None:
    if unread := [name for name, were_read in reads.items() if not were_read.any()]:
        return f"the call never read {' or '.join(unread)}, so the test says nothing about that secret"
    for secret in _secrets(spec):
        if reason := why_misdeclared(secret, spec.shares, simulation.image):
            return reason
    # An image need not say how its arrays are laid out, and this is what a wrong layout looks like.
    arrays = [each.name for each in _secrets(spec) if spec.prebuilt and each.words > 1]
    if arrays and len(arrays) == len(_secrets(spec)) and arrays == read_in_part(spec, reads):
        return (
            f"the call read no word of {' or '.join(arrays)} in all its shares, so the test says nothing "
            "about it; check the layout, such as `interleaved` and `bits`"
        )
    if not simulation.shape.traced_taint & Taint.SHARE:
        traced = simulation.test.within or "the call"
        outside = " outside what is public" * bool(simulation.test.public)
        return f"{traced} never works on a share{outside}, so the test says nothing about it"
    return None


def read_in_part(spec: RunSpec, reads: Reads) -> list[str]:
    """A catalogue variant reads all shares, or its output would be wrong."""
    return [
        secret.name
        for secret in _secrets(spec)
        if not reads[secret.name].reshape(stored_shares(secret, spec.shares), -1).all(axis=0).any()
    ]


def note_on_state(simulation: Simulation) -> str | None:
    """Every trace starts from the same chip, so a generator in software gives each the same masks."""
    words, met_at = simulation.state_among_shares()
    image = simulation.image
    names = [
        each.name
        for each in image.all_symbols
        if not each.is_code and ((words >= each.address & ~3) & (words < each.end)).any()
    ]
    if not (met_at and names):
        return None
    return (
        f"{', '.join(names[:5])} starts from the same value in every trace, and meets a share in "
        f"{image.locate(met_at)}; if it is the state of a generator of masks, name it in `masks` (--masks)"
    )
