"""An analysis's verdict belongs to an image, so it shows beside the cycles of every run of that image."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, Self, TypeVar

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, select

from maskbench_backend.models import MAX_PAGE_SIZE, StoredResult
from maskbench_backend.store.tables import TESTED, results, runs
from maskbench_core.analyses.leakage.analysis import LEAKAGE
from maskbench_core.analyses.protocol import Claim, ImageVerdict
from maskbench_core.analyses.table import ANALYSES
from maskbench_core.records.results import Result
from maskbench_core.records.specs import ELF_FAMILY, FUNCTION_FAMILY, RunSpec, claim_of

Item = TypeVar("Item")


class Wearer(NamedTuple):
    """An `ok` run that may get a badge."""

    run_id: int
    family: str
    image_hash: str | None
    rng: str
    claim: Claim

    @classmethod
    def of(cls, run: Mapping[str, Any], image_hash: str | None) -> Self:
        claim = claim_of(run["family"], run["claim"], run["order"], run["hardened"])
        return cls(run["run_id"], run["family"], image_hash, run["rng"], claim)


def stored_badges(spec: RunSpec, result: Result, run_id: int) -> str | None:
    # A verdict can cost a result the label `hardened`, and is still a fault of code that was meant to be.
    result, zero_masks = result.model_copy(update={"hardened": spec.hardened}), result.rng == "zero"
    badges = {
        name: each.badge_of(result, run_id, zero_masks, getattr(spec, name))
        for name, each in ANALYSES.items()
    }
    lines = [to_json(dict(badge) | {"analysis": name}).decode() for name, badge in badges.items() if badge]
    return "\n".join(lines) or None


def badges_for(connection: Connection, wearers: Sequence[Wearer]) -> dict[int, dict[str, ImageVerdict]]:
    """By run, and by the field that holds each."""
    tests = _tests_by_image(connection, {each.image_hash for each in wearers if each.image_hash})
    functions = [
        each for each in wearers if each.family in (FUNCTION_FAMILY, ELF_FAMILY) and each.image_hash in tests
    ]
    tested = {badge.run_id for each in functions for _, badge in tests[str(each.image_hash)]}
    specs = dict(_specs(connection, tested | {each.run_id for each in functions}))
    subjects = {run_id: _subject(spec) for run_id, spec in specs.items()}
    found: dict[int, dict[str, ImageVerdict]] = {}
    for wearer in wearers:
        # Zero masks are a control, which says nothing of the same image with real ones.
        wanted = wearer.rng == "zero", subjects.get(wearer.run_id)
        fitting = defaultdict(list)
        for name, badge in tests.get(wearer.image_hash or "", ()):
            if (badge.zero_masks, subjects.get(badge.run_id)) == wanted:
                fitting[name].append(badge)
        for name, badges in fitting.items():
            asked = getattr(specs.get(wearer.run_id), name, None)
            if worn := ANALYSES[name].worn(badges, wearer.claim, asked):
                found.setdefault(wearer.run_id, {})[ANALYSES[name].badge_field] = worn
    return found


def with_badges(connection: Connection, stored: list[StoredResult]) -> list[StoredResult]:
    wearers = [Wearer.of(vars(each), each.image_hash) for each in stored if each.status == "ok"]
    badges = badges_for(connection, wearers)
    return [each.model_copy(update=badges[each.run_id]) if each.run_id in badges else each for each in stored]


def _pages(items: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(items)
    while page := list(islice(rest, MAX_PAGE_SIZE)):
        yield page


def _tests_by_image(
    connection: Connection, image_hashes: set[str]
) -> dict[str, list[tuple[str, ImageVerdict]]]:
    """Each with the name of its analysis."""
    found = defaultdict(list)
    for page in _pages(image_hashes):
        query = select(*results.c["image_hash", "run_id", "badge"]).where(
            TESTED, results.c.image_hash.in_(page)
        )
        for row in connection.execute(query):
            for stored in map(from_json, row.badge.split("\n")):
                if analysis := ANALYSES.get(stored.get("analysis", LEAKAGE.name)):
                    # An import renumbers runs.
                    badge = analysis.badge.model_validate(stored | {"run_id": row.run_id})
                    found[row.image_hash].append((analysis.name, badge))
    return found


def _specs(connection: Connection, run_ids: set[int]) -> Iterator[tuple[int, RunSpec]]:
    for page in _pages(run_ids):
        for row in connection.execute(select(*runs.c["id", "spec"]).where(runs.c.id.in_(page))):
            yield row.id, RunSpec.model_validate_json(row.spec)


def _subject(spec: RunSpec) -> Hashable:
    """A user's image says neither where it is entered, nor what is secret in it."""
    if not (inputs := spec.call_inputs):
        return None
    call = spec.own_code.function if spec.own_code else spec.variant
    arguments = tuple(spec.prebuilt.arguments if spec.prebuilt else ())
    return call, spec.shares, frozenset(inputs.secrets), inputs.setup, frozenset(inputs.masks), arguments
