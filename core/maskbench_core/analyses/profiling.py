"""Where the cycles of one run went: the contents of `profile.json`, and views of it."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, partial

from maskbench_core.model import Record

PROFILE_ARTIFACT = "profile.json"
SIZES_ARTIFACT = "sizes.json"
OTHER = "other"
_WORD_BYTES = 4


class Component(Record):
    """A named part of the cost. Where there are `parts`, they add up to it."""

    name: str
    cycles: int
    random_bytes: int
    parts: list["Component"] = []


class FunctionSize(Record):
    name: str
    code_bytes: int
    #: Its own pushes and constant stack adjustments, without its callees'.
    frame_bytes: int
    #: A sum of hashes of its instructions and constants, without addresses.
    contents: int = 0


class FunctionSizes(Record):
    items: list[FunctionSize]


class Call(Record):
    """A function, as reached by one chain of callers. Figures without `self_` include its callees."""

    name: str
    address: int
    calls: int
    cycles: int
    self_cycles: int
    random_words: int
    self_random_words: int
    instructions: int
    rng_wait_cycles: int
    #: The costliest first. A function that calls itself directly stays one node.
    children: list["Call"] = []


class FunctionCost(Record):
    """A function over all its callers. Recursion counts once in `cycles` and `random_words`."""

    name: str
    address: int
    calls: int
    cycles: int
    self_cycles: int
    random_words: int
    self_random_words: int


class InstructionCosts(Record):
    """Columns of equal length, by rising address."""

    addresses: list[int]
    cycles: list[int]
    executions: list[int]


class RunProfile(Record):
    """The `self_cycles` of the tree, those of the functions, and the instructions each add up to `cycles`."""

    cycles: int
    tree: Call
    #: The most `self_cycles` first.
    functions: list[FunctionCost]
    instructions: InstructionCosts

    def function(self, name: str) -> FunctionCost | None:
        """The function together with the compiler's clones of it, or None if it never ran."""
        found = [call for call, _ in _walk(self.tree) if source_name(call.name) == name]
        outermost = [
            call
            for call, callers in _walk(self.tree)
            if source_name(call.name) == name and all(source_name(c.name) != name for c in callers)
        ]
        return _summed(name, found, outermost) if found else None

    def split_by(self, address: int | None, public: Collection[int] = ()) -> tuple[list[str], list[str]]:
        """The functions that ran inside the one at `address` and outside the `public` ones, and the rest."""
        inside = {
            source_name(call.name)
            for call, callers in _walk(self.tree)
            for chain in [{each.address for each in (call, *callers)}]
            if (address is None or address in chain) and chain.isdisjoint(public)
        }
        return sorted(inside), sorted({source_name(each.name) for each in self.functions} - inside)


class ListedInstruction(Record):
    address: int
    function: str | None
    #: The disassembly.
    text: str
    file: str | None
    line: int | None
    cycles: int
    executions: int


class LineCost(Record):
    """Without a `file`, it stands for all of the function's code that has no line."""

    function: str | None
    file: str | None
    line: int | None
    cycles: int


class Listing(Record):
    """Every instruction that ran, by address, and the source lines, the costliest first."""

    cycles: int
    instructions: list[ListedInstruction]
    lines: list[LineCost]


def source_name(symbol: str) -> str:
    """Without the suffix of a compiler's clone, such as `.constprop.0`."""
    return symbol.split(".")[0] or symbol


def _walk(call: Call, callers: tuple[Call, ...] = ()) -> Iterator[tuple[Call, tuple[Call, ...]]]:
    yield call, callers
    for child in call.children:
        yield from _walk(child, (*callers, call))


def _summed(name: str, calls: Sequence[Call], outermost: Sequence[Call]) -> FunctionCost:
    return FunctionCost(
        name=name,
        address=calls[0].address,
        calls=sum(call.calls for call in calls),
        cycles=sum(call.cycles for call in outermost),
        self_cycles=sum(call.self_cycles for call in calls),
        random_words=sum(call.random_words for call in outermost),
        self_random_words=sum(call.self_random_words for call in calls),
    )


def function_costs(tree: Call) -> list[FunctionCost]:
    by_address: dict[int, tuple[list[Call], list[Call]]] = {}
    for call, callers in _walk(tree):
        calls, outermost = by_address.setdefault(call.address, ([], []))
        calls.append(call)
        if all(caller.address != call.address for caller in callers):
            outermost.append(call)
    costs = (_summed(calls[0].name, calls, outermost) for calls, outermost in by_address.values())
    return sorted(costs, key=lambda cost: (-cost.self_cycles, cost.address))


def modular_draws(profile: RunProfile) -> tuple[int, int]:
    """The draws of the samplers in firmware/lib/draw.h, and their random bytes."""
    samplers = [cost for cost in profile.functions if cost.name.startswith("mb_draw_mod_")]
    draws = sum(cost.calls * _draws_of_a_call(cost.name) for cost in samplers)
    return draws, sum(cost.random_words for cost in samplers) * _WORD_BYTES


def _draws_of_a_call(name: str) -> int:
    several = re.match(r"\w+_x(\d+)\b", name)
    return int(several[1]) if several else 1


@dataclass
class _Tally:
    own: Counter[str] = field(default_factory=Counter)
    parts: dict[str, "_Tally"] = field(default_factory=dict)

    def listed(self) -> list[Component]:
        """Its parts, the costliest first, then the remainder."""
        parts = sorted((part.named(name) for name, part in self.parts.items()), key=lambda part: -part.cycles)
        rest = Component(name=OTHER, cycles=self.own["cycles"], random_bytes=self.own["random_bytes"])
        return [*parts, rest] if rest.cycles or rest.random_bytes else parts

    def named(self, name: str) -> Component:
        listed = self.listed()
        return Component(
            name=name,
            cycles=sum(part.cycles for part in listed),
            random_bytes=sum(part.random_bytes for part in listed),
            parts=listed if self.parts else [],
        )


def component_of(declared: Mapping[str, Sequence[str]], symbol: str) -> str | None:
    """The first component with a pattern that matches the function."""
    spellings = (symbol, source_name(symbol))
    for name, patterns in declared.items():
        if any(fnmatchcase(spelling, pattern) for pattern in patterns for spelling in spellings):
            return None if name == OTHER else name
    return None


def components(profile: RunProfile, declared: Mapping[str, Sequence[str]]) -> list[Component]:
    return components_of_tree(profile.tree, declared)


def components_of_tree(tree: Call, declared: Mapping[str, Sequence[str]]) -> list[Component]:
    """Splits a run by `declared`: glob patterns over function names, by component. The first match wins.

    A component takes in all that its functions call. One that is called inside another is one of
    that one's `parts`, and what is left at each level is `other`.
    """
    owner = cache(partial(component_of, declared))

    def visit(call: Call, inside: dict[str, _Tally], tally: _Tally) -> None:
        if (name := owner(call.name)) is not None:
            tally = inside.get(name) or tally.parts.setdefault(name, _Tally())
            inside = inside | {name: tally}
        tally.own.update(cycles=call.self_cycles, random_bytes=call.self_random_words * _WORD_BYTES)
        for child in call.children:
            visit(child, inside, tally)

    whole = _Tally()
    visit(tree, {}, whole)
    return whole.listed()
