"""Whether a quiet test could have seen its secrets at all."""

from maskbench_core.records.specs import RunSpec
from maskbench_worker.analyses.leakage.abi import Taint
from maskbench_worker.analyses.leakage.simulation import Simulation
from maskbench_worker.analyses.reading import Reads, why_unread


def why_blind(spec: RunSpec, simulation: Simulation, reads: Reads) -> str | None:
    if reason := why_unread(spec, simulation.image, reads, "the test"):
        return reason
    if not simulation.shape.traced_taint & Taint.SHARE:
        traced = simulation.test.within or "the call"
        outside = " outside what is public" * bool(simulation.test.public)
        return f"{traced} never works on a share{outside}, so the test says nothing about it"
    return None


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
