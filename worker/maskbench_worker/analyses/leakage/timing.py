"""The constant-time check: on what do the branches, addresses and divisions that vary depend?"""

import threading
from collections.abc import Iterable

import numpy as np

from maskbench_core.analyses.leakage.report import TimingDependence
from maskbench_worker.analyses.leakage import statistics
from maskbench_worker.analyses.leakage.abi import SiteKind, Taint
from maskbench_worker.analyses.leakage.caller import Batch
from maskbench_worker.analyses.leakage.simulation import Simulation, used_lanes
from maskbench_worker.analyses.leakage.tracer import Tracer
from maskbench_worker.analyses.places import Places

_CAUSES = ("mask", "share", "secret")


class TimingSums:
    """Two numbers for each site and trace: the sum of its values, and whether all equal the first trace's."""

    def __init__(self, simulation: Simulation) -> None:
        self._sizes = simulation.class_sizes
        #: Of the first tracer's last run, which must be the batch that gave the shape.
        self.sites = simulation.tracers[0].sites().copy()
        self._sums = np.zeros((2, 2, 2, len(self.sites)))
        self._lock = threading.Lock()

    def add(self, tracer: Tracer, batch: Batch) -> None:
        if not len(self.sites):
            return
        seen, first = tracer.sites()[: len(self.sites)], self.sites
        offsets = (seen["sum"] - first["sum"][:, :1]).astype(np.int64)
        numbers = np.stack([offsets, seen["hash"] == first["hash"][:, :1]]).astype(np.float64)
        with self._lock:
            for half, lanes in enumerate(used_lanes(batch.used)):
                self._sums[:, half] += [(numbers[..., lanes] ** power).sum(axis=-1) for power in (1, 2)]
            first["taint"] |= seen["taint"]
            first["share_at"] = np.maximum(first["share_at"], seen["share_at"])
            first["executions"] = np.maximum(first["executions"], seen["executions"])

    def t(self) -> statistics.Floats:
        """By number, then site."""
        return statistics.t_values(self._sums / np.array(self._sizes)[:, None, None], self._sizes)[0]


def dependences(
    first: TimingSums, fresh: TimingSums | None, threshold: float, traces: int, places: Places
) -> list[TimingDependence]:
    """`fresh` is needed if any of the first t-values passes the threshold."""
    t = first.t()
    on_secret = np.abs(t) > threshold
    if fresh:
        on_secret[on_secret] = statistics.is_confirmed(t[on_secret], fresh.t()[on_secret], traces)
    return [
        TimingDependence.model_validate(
            {
                **dict(places.at(int(site["address"]))),
                "kind": SiteKind(site["kind"]).name.lower(),
                "depends_on": "secret"
                if secret.any()
                else "mask"
                if site["taint"] == Taint.MASK
                else "share",
                "t": round(float(max(both, key=abs)), 2),
                "executions": int(site["executions"]),
            }
        )
        for site, both, secret in zip(first.sites, t.T, on_secret.T, strict=True)
        if site["executions"]
    ]


def gravest(found: Iterable[TimingDependence]) -> list[TimingDependence]:
    """Of each instruction and kind, over the fixed secrets. Those that depend on the secret come first."""
    ranked = sorted(found, key=lambda each: (_CAUSES.index(each.depends_on), abs(each.t)))
    distinct = {(each.address, each.kind): each for each in ranked}
    return sorted(distinct.values(), key=lambda each: (each.depends_on != "secret", each.address))


def why_unaligned(sums: TimingSums, places: Places) -> str | None:
    """Names work on shares that no sample covers."""
    for site in sums.sites[sums.sites["share_at"] != 0]:
        branch, work = (places.image.locate(int(site[name])) for name in ("address", "share_at"))
        cause = "fresh masks" if site["taint"] == Taint.MASK else "a share"
        return (
            f"the traces cannot be aligned: the branch in {branch} depends on {cause}, and before its ways "
            f"meet again, {work} works on a share"
        )
    return None
