"""An exact first-order check under glitch-extended probes (Faust et al., CHES 2018).

A probe on a wire sees every register and input that the wire is computed from within a clock. It is
harmless if what it sees has the same distribution for every secret, which is decided by enumeration.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from math import prod

import numpy as np
from numpy.typing import NDArray

from maskbench_core.analyses.leakage.probing import (
    MAX_CASES,
    MAX_CASES_PER_SECRET,
    MAX_LISTED_FLAWS,
    Flaw,
    ProbingReport,
)
from maskbench_core.errors import BadInputError, unknown
from maskbench_core.workloads.elementwise import Elementwise
from maskbench_core.workloads.sharings import Arithmetic, Boolean, Sharing
from maskbench_worker.circuits.netlist import ONE, ZERO, Kind, Netlist
from maskbench_worker.circuits.pipeline import RANDOM, RANDOM_MOD_Q
from maskbench_worker.targets.rtl.checking import operands
from maskbench_worker.targets.rtl.simulation import LANES_PER_WORD, OPERATIONS, Planes

_LANE_BITS = LANES_PER_WORD.bit_length() - 1
_MOST_SEEN = 64


@dataclass(frozen=True)
class _Shared:
    """Input bits that are uniform among the sharings of one secret, or a lone number below a modulus."""

    sharing: Sharing
    #: By share, then bit.
    nets: list[list[int]]
    is_secret: bool = True

    @property
    def secrets(self) -> int:
        return self.sharing.modulus if self.is_secret else 1

    @property
    def rows(self) -> int:
        return int(self.sharing.share_bound ** (len(self.nets) - self.is_secret))

    def bits(self, secret: int, rows: NDArray[np.int64]) -> Iterator[tuple[int, NDArray[np.int64]]]:
        bound = self.sharing.share_bound
        masks = [rows // bound**index % bound for index in range(len(self.nets) - self.is_secret)]
        # A sharing's arithmetic holds for arrays as it does for numbers.
        shares = self.sharing.complete(secret, masks) if self.is_secret else masks
        for nets, share in zip(self.nets, shares, strict=True):
            yield from ((net, np.asarray(share >> bit & 1)) for bit, net in enumerate(nets))


@dataclass(frozen=True)
class _Probe:
    wire: str
    seen: list[int]
    #: All that they are computed from, since the input entered; operands first.
    gates: list[int]
    shared: list[_Shared]
    #: Inputs that are uniform and independent.
    free: list[int]

    @property
    def secrets(self) -> int:
        return prod(each.secrets for each in self.shared)

    @property
    def cases_per_secret(self) -> int:
        return prod(each.rows for each in self.shared) << len(self.free)


def registers_named(netlist: Netlist, pattern: str) -> set[int]:
    """By kind, as `reg_v`, or by path with wildcards, as `add0.and0.bit0.reg_v_0_1`."""
    kinds = {
        net: re.sub(r"(_\d+)*(\[\d+])?$", "", name.rpartition(".")[2])
        for net, name in netlist.register_names.items()
    }
    literal = pattern.replace("[", "[[]")
    found = {
        net
        for net, name in netlist.register_names.items()
        if kinds[net] == pattern or fnmatchcase(name, literal)
    }
    if not found:
        raise BadInputError(unknown("register", pattern, set(kinds.values())), key="leakage.without_register")
    return found


class Prober:
    """`removed` registers become wires. With `zero_masks` the random inputs are constant."""

    def __init__(
        self, netlist: Netlist, modulus: int, workload: Elementwise, *, zero_masks: bool, removed: set[int]
    ) -> None:
        self._netlist, self._removed = netlist, removed
        self._kinds, self._first, self._second = (
            each.tolist() for each in (netlist.kinds, netlist.first, netlist.second)
        )
        self._depths = netlist.depths(netlist.unrolled_steps, list(Kind)).tolist()
        self._seen_from = cache(self._seen)
        ports = {name: nets.tolist() for name, nets in netlist.inputs.items()}
        self._names = {net: f"{name}[{bit}]" for name, nets in ports.items() for bit, net in enumerate(nets)}
        self._operands = [
            (workload.inputs[symbol], [ports[f"{port}{i}"] for i in range(workload.case.shares)])
            for symbol, port in operands(workload).items()
        ]
        self._zeros = {ZERO, *(ports.get(RANDOM, []) + ports.get(RANDOM_MOD_Q, []) if zero_masks else ())}
        self._fields: list[_Shared] = []
        if RANDOM_MOD_Q in ports and not zero_masks:
            fields = netlist.inputs[RANDOM_MOD_Q].reshape(-1, modulus.bit_length()).tolist()
            self._fields = [_Shared(Arithmetic(modulus), [nets], is_secret=False) for nets in fields]

    def check(self) -> ProbingReport:
        probes, cases = [], 0
        for probe in self._probes():
            probes.append(probe)
            cases += probe.secrets * probe.cases_per_secret * (probe.secrets > 1)
            is_wide = probe.cases_per_secret > MAX_CASES_PER_SECRET or len(probe.seen) > _MOST_SEEN
            if (probe.secrets > 1 and is_wide) or cases > MAX_CASES:
                reason = "the design is too large for the exact check; try 2 or 3 shares of 3 bits"
                return ProbingReport(skipped=reason)
        flawed = [probe for probe in reversed(probes) if probe.secrets > 1 and self._leaks(probe)]
        names = self._names | self._netlist.register_names
        return ProbingReport(
            probes=len(probes),
            cases=cases,
            flaws=[
                Flaw(wire=probe.wire, sees=sorted(names[net] for net in probe.seen))
                for probe in flawed[:MAX_LISTED_FLAWS]
            ],
            flaw_count=len(flawed),
            removed_registers=len(self._removed),
        )

    def _seen(self, net: int) -> frozenset[int]:
        if net == ONE or net in self._zeros:
            return frozenset()
        if self._kinds[net] in (Kind.SOURCE, Kind.REGISTER) and net not in self._removed:
            return frozenset([net])
        return self._seen_from(self._first[net]) | self._seen_from(self._second[net])

    def _probes(self) -> Iterator[_Probe]:
        """At each register and output, since any other wire sees only a part. The largest come first."""
        netlist = self._netlist
        wires = {
            self._first[net]: name for net, name in netlist.register_names.items() if net not in self._removed
        }
        for name, nets in netlist.outputs.items():
            wires |= {net: f"{name}[{bit}]" for bit, net in enumerate(nets.tolist())}
        known = {frozenset[int]()}
        for net in sorted(wires, key=self._depths.__getitem__, reverse=True):
            if (seen := self._seen_from(net)) not in known:
                known.add(seen)
                yield self._probe(wires[net], sorted(seen))

    def _probe(self, wire: str, seen: list[int]) -> _Probe:
        cone, waiting = set(seen), list(seen)
        while waiting:
            net = waiting.pop()
            new = {self._first[net], self._second[net]} - cone
            cone |= new
            waiting += new
        inputs = {net for net in cone if self._kinds[net] == Kind.SOURCE} - {ONE} - self._zeros
        shared = [each for sharing, nets in self._operands for each in _parts(sharing, nets, inputs)]
        shared += [each for each in self._fields if not inputs.isdisjoint(each.nets[0])]
        free = inputs - {net for each in shared for nets in each.nets for net in nets}
        gates = sorted((net for net in cone if self._kinds[net] != Kind.SOURCE), key=self._depths.__getitem__)
        return _Probe(wire, seen, gates, shared, sorted(free))

    def _leaks(self, probe: _Probe) -> bool:
        free = dict(zip(probe.free, _counting(len(probe.free)), strict=True))
        first = self._distribution(probe, 0, free)
        return any(
            not np.array_equal(first, self._distribution(probe, secret, free))
            for secret in range(1, probe.secrets)
        )

    def _distribution(self, probe: _Probe, secret: int, free: dict[int, Planes]) -> NDArray[np.generic]:
        """What the probe sees in each case, sorted. Sharings go down the rows, and masks along them."""
        rows = np.arange(prod(each.rows for each in probe.shared))
        zero = np.zeros((1, 1), np.uint64)
        shape = len(rows), 1 << max(len(free) - _LANE_BITS, 0)
        values = dict.fromkeys(self._zeros, zero) | {ONE: ~zero} | free
        for each in probe.shared:
            (secret, own_secret), (rows, own_rows) = divmod(secret, each.secrets), np.divmod(rows, each.rows)
            values |= {net: (-bit).view(np.uint64)[:, None] for net, bit in each.bits(own_secret, own_rows)}
        for net in probe.gates:
            a, b = values[self._first[net]], values[self._second[net]]
            values[net] = a if self._kinds[net] == Kind.REGISTER else OPERATIONS[self._kinds[net]](a, b)
        kind = np.min_scalar_type((1 << len(probe.seen)) - 1)
        seen = np.zeros((shape[0], 1 << len(free)), kind)
        for net in probe.seen:
            packed = np.ascontiguousarray(np.broadcast_to(values[net], shape)).view(np.uint8)
            seen += seen
            seen += np.unpackbits(packed, axis=1, count=seen.shape[1], bitorder="little")
        return np.sort(seen, axis=None, kind="stable")


def _counting(bits: int) -> Iterator[Planes]:
    """One row for each bit, which together count through all values along the lanes."""
    words = np.arange(1 << max(bits - _LANE_BITS, 0))[None, :]
    for bit in range(bits):
        if bit < _LANE_BITS:
            yield np.array([[sum((lane >> bit & 1) << lane for lane in range(LANES_PER_WORD))]], np.uint64)
        else:
            yield (-(words >> bit - _LANE_BITS & 1)).view(np.uint64)


def _parts(sharing: Sharing, shares: Sequence[list[int]], inputs: set[int]) -> Iterator[_Shared]:
    """The smallest sharings that give these inputs their distribution. Bits left over are free."""
    width = len(shares[0])
    if sharing.modulus < 1 << width:
        pieces = [(sharing, list(shares))]
    elif isinstance(sharing, Boolean):
        pieces = [(Boolean(1), [[nets[bit]] for nets in shares]) for bit in range(width)]
    else:
        low = 1 + max((bit for nets in shares for bit, net in enumerate(nets) if net in inputs), default=0)
        pieces = [(Arithmetic(1 << low), [nets[:low] for nets in shares])]
    for piece, nets in pieces:
        touched = [each for each in nets if not inputs.isdisjoint(each)]
        if len(touched) == len(nets):
            yield _Shared(piece, nets)
        elif piece.share_bound < 1 << len(nets[0]):
            yield from (_Shared(piece, [each], is_secret=False) for each in touched)
