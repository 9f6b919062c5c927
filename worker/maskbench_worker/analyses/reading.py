"""Whether a call loaded its secrets from where they were dealt."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from maskbench_core.analyses.secrets import Secret
from maskbench_core.records.specs import RunSpec
from maskbench_core.workloads.layouts import stored_shares
from maskbench_worker.image.elf import Image
from maskbench_worker.subjects.call_inputs import why_misdeclared

#: By secret, which of its bytes the call loaded.
Reads = Mapping[str, NDArray[np.bool_]]


def _secrets(spec: RunSpec) -> list[Secret]:
    return spec.call_inputs.secrets if spec.call_inputs else []


def why_unread(spec: RunSpec, image: Image, reads: Reads, analysis: str) -> str | None:
    if unread := [name for name, were_read in reads.items() if not were_read.any()]:
        return f"the call never read {' or '.join(unread)}, so {analysis} says nothing about that secret"
    for secret in _secrets(spec):
        if reason := why_misdeclared(secret, spec.shares, image):
            return reason
    # An image need not say how its arrays are laid out, and this is what a wrong layout looks like.
    arrays = [each.name for each in _secrets(spec) if spec.prebuilt and each.words > 1]
    if arrays and len(arrays) == len(_secrets(spec)) and arrays == read_in_part(spec, reads):
        return (
            f"the call read no word of {' or '.join(arrays)} in all its shares, so {analysis} says nothing "
            "about it; check the layout, such as `interleaved` and `bits`"
        )
    return None


def read_in_part(spec: RunSpec, reads: Reads) -> list[str]:
    """A catalogue variant reads all shares, or its output would be wrong."""
    return [
        secret.name
        for secret in _secrets(spec)
        if not reads[secret.name].reshape(stored_shares(secret, spec.shares), -1).all(axis=0).any()
    ]
