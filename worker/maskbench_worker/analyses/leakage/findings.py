"""Gathers t-values into what a person reads: leaks by instruction, and curves over the call."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskbench_core.analyses.leakage.report import (
    MAX_LISTED_LEAKS,
    MODELS,
    FixedSecret,
    Leak,
    LeakageTest,
    Model,
    TCurve,
    TCurves,
)
from maskbench_core.catalogue.formulas import ceil_div
from maskbench_worker.analyses.leakage.passes import slices
from maskbench_worker.analyses.places import Places

Origins = NDArray[np.void]
_MOST_POINTS = 1 << 15
_PAIRS = len(MODELS)


@dataclass
class _Group:
    """The strongest hit of one probe, or pair of probes."""

    origin: Any
    partner: Any
    order: int
    t: float
    fresh_t: float
    executions: int
    fixed: FixedSecret

    @property
    def rank(self) -> tuple[bool, int, float]:
        """The gravest is the least."""
        return self.partner is not None, self.order, -abs(self.t)


def _identity(origins: Origins) -> NDArray[np.uint64]:
    """The instruction, model and part, and the earlier instruction. Code spans less than 32 MiB."""
    address, earlier = (origins[name].astype(np.uint64) >> 1 & 0xFFFFFF for name in ("address", "earlier"))
    return np.asarray(
        (address << 24 | earlier) << 16 | origins["model"].astype(np.uint64) << 8 | origins["part"]
    )


class Leaks:
    def __init__(self, fixed: FixedSecret) -> None:
        self._fixed = fixed
        self._groups: dict[tuple[int, int], _Group] = {}
        self.unconfirmed = 0

    def merge(self, other: "Leaks") -> None:
        """Takes in those of another fixed secret. A probe that leaks with both keeps its graver leak."""
        for key, group in other._groups.items():
            self._groups[key] = min(self._groups.get(key, group), group, key=lambda each: each.rank)
        self.unconfirmed += other.unconfirmed

    def add(
        self, order: int, origins: Origins, partners: Origins | None, t: NDArray[Any], fresh_t: NDArray[Any]
    ) -> None:
        """Confirmed hits. For pairs, `partners` has the earlier sample of each."""
        own = _identity(origins)
        # One entry for each pair of instructions, or a single weak spot would fill the list.
        keys = (own, np.zeros_like(own)) if partners is None else (origins["address"], partners["address"])
        ranked = np.lexsort((origins["step"], *keys))
        is_first = np.ones(len(ranked), bool)
        is_first[1:] = (np.diff(keys[0][ranked]) != 0) | (np.diff(keys[1][ranked]) != 0)
        firsts, steps = np.flatnonzero(is_first), origins["step"][ranked]
        executions = np.add.reduceat(is_first | (np.diff(steps, prepend=0) != 0), firsts, dtype=int)
        strongest = np.lexsort((-np.abs(t), *keys))[firsts]
        for at, count in zip(strongest.tolist(), executions.tolist(), strict=True):
            partner = None if partners is None else partners[at].copy()
            both = float(t[at]), float(fresh_t[at])
            new = _Group(origins[at].copy(), partner, order, *both, count, self._fixed)
            key = int(keys[0][at]), int(keys[1][at])
            if old := self._groups.get(key):
                total = old.executions + new.executions
                new = min(old, new, key=lambda group: group.rank)
                new.executions = total if old.order == order else new.executions
            self._groups[key] = new

    def __len__(self) -> int:
        return len(self._groups)

    def leaking(self, places: Places, *, alone: bool = False) -> list[str]:
        groups = [each for each in self._groups.values() if each.partner is None or not alone]
        probes = {(int(each.origin["address"]), int(each.origin["model"])) for each in groups}
        homes = ((places.image.locate(address).function, model) for address, model in probes)
        return sorted({f"{home or '?'}/{MODELS[model]}" for home, model in homes})

    def listed(self, places: Places) -> list[Leak]:
        ranked = sorted(self._groups.values(), key=lambda each: (*each.rank, *each.origin.item()))
        return [
            Leak(
                **dict(places.probe(group.origin)),
                order=group.order,
                fixed=group.fixed,
                paired_with=None if group.partner is None else places.probe(group.partner),
                t=round(group.t, 2),
                fresh_t=round(group.fresh_t, 2),
                executions=group.executions,
                step=int(group.origin["step"]),
            )
            for group in ranked[:MAX_LISTED_LEAKS]
        ]


class Curves:
    """The peaks of t over the call, by order and model, at a bounded number of points."""

    def __init__(self, test: LeakageTest, instructions: int) -> None:
        self._test = test
        self.stride = max(ceil_div(instructions, _MOST_POINTS), 1)
        self._points = ceil_div(instructions, self.stride)
        self._highest = np.zeros((test.moments, (_PAIRS + 1) * self._points), np.float32)
        self._lowest = np.zeros_like(self._highest)
        self._peaks = np.zeros(self._points, np.float32)
        self._addresses = np.zeros(self._points, np.uint32)

    def add(self, order: int, origins: Origins, t: NDArray[np.float32], *, paired: bool = False) -> None:
        for part in slices(len(t), 1 << 18):
            points, size = (origins["step"][part] // self.stride).astype(np.intp), np.abs(t[part])
            cells = points + self._points * (_PAIRS if paired else origins["model"][part].astype(np.intp))
            np.maximum.at(self._highest[order - 1], cells, t[part])
            np.minimum.at(self._lowest[order - 1], cells, t[part])
            np.maximum.at(self._peaks, points, size)
            is_peak = size == self._peaks[points]
            self._addresses[points[is_peak]] = origins["address"][part][is_peak]

    @property
    def max_t(self) -> float:
        return round(float(self._peaks.max(initial=0)), 2)

    def _signed(self) -> NDArray[np.float64]:
        """By order, model and point."""
        peaks = np.where(self._highest >= -self._lowest, self._highest, self._lowest)
        return peaks.astype(np.float64).reshape(self._test.moments, _PAIRS + 1, self._points)

    def max_t_by_model(self) -> dict[Model, float]:
        largest = np.abs(self._signed()).max(axis=(0, 2), initial=0)
        return {model: round(float(largest[MODELS.index(model)]), 2) for model in self._test.models}

    def listed(self, fixed: FixedSecret) -> TCurves:
        signed = self._signed().round(1)
        rows: list[tuple[str, int, int]] = [
            (model, order, MODELS.index(model))
            for order in range(1, self._test.moments + 1)
            for model in self._test.models
        ]
        rows += [("pairs", 2, _PAIRS)] if self._test.is_bivariate else []
        curves = [
            TCurve(name=name, order=order, t=signed[order - 1, row].tolist()) for name, order, row in rows
        ]
        return TCurves(fixed=fixed, addresses=self._addresses.tolist(), curves=curves)
