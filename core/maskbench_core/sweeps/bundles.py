"""A bundle: results with all that another machine needs to produce them again."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from maskbench_core.analyses.table import ANALYSES
from maskbench_core.errors import BadInputError
from maskbench_core.model import Record
from maskbench_core.reading.text import decode_text, validate
from maskbench_core.records.metrics import Metrics
from maskbench_core.records.results import Result
from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.benches import bench_of
from maskbench_core.sweeps.config import Bench, Config, parse_config
from maskbench_core.sweeps.sources.defines import as_typed

FORMAT = "maskbench-bundle"
VERSION = 1
MAX_BUNDLE_BYTES = 128 << 20
_OTHER_NUMBERS = (
    "returned",
    *(each.verdict_field for each in ANALYSES.values()),
    "max_t",
    "threshold",
    "traces",
)
#: What explains a number that differs.
_CAUSES = {
    "toolchain_version": "the compiler's version",
    "model_version": "the cycle model",
    "profile_hash": "the profile",
    "workload": "the workload's version",
    "image_hash": "the image",
}


class Part(Record):
    """Runs that can be one job. Each bench is one run, and gave the result in the same place."""

    config: Config
    results: list[Result]

    @field_validator("config")
    @classmethod
    def _sweeps_nothing(cls, config: Config) -> Config:
        """A define's text was one value when it ran, whatever else it might be taken for."""

        def literal(bench: Bench) -> Bench:
            texts = {name: value for name, value in bench.defines.items() if isinstance(value, str)}
            return bench.model_copy(update={"defines": bench.defines | as_typed(texts)}) if texts else bench

        return config.model_copy(update={"bench": list(map(literal, config.bench))})

    @model_validator(mode="after")
    def _pairs_up(self) -> Self:
        if len(self.results) != len(self.config.bench) or any(each.status != "ok" for each in self.results):
            raise ValueError("must have one ok result for each bench")
        return self


class Bundle(Record):
    format: Literal["maskbench-bundle"]
    version: int
    replay: str = "maskbench replay THIS_FILE"
    maskbench_version: str
    #: Of the code and firmware that produced the results.
    fingerprints: list[str]
    parts: Annotated[list[Part], Field(min_length=1)]


class Difference(Record):
    field: str
    bundled: Any
    replayed: Any


class Replayed(Record):
    """One run of a bundle beside its replay."""

    family: str
    variant: str
    shares: int
    params: dict[str, int | str]
    #: How many numbers the bundle has for it.
    numbers: int
    differences: list[Difference]
    #: What is not as it was in the bundle's run, whether or not a number changed.
    causes: list[str]


def _as_it_ran(spec: RunSpec, result: Result) -> str:
    """Its bench as JSON, with the toolchain that it got. An analysis with no verdict has no number."""
    silent = [each.name for each, _ in spec.analyses if each.verdict_of(result) is None]
    ran = spec.model_copy(update={"toolchain": result.toolchain, **dict.fromkeys(silent)})
    return json.dumps(bench_of(ran).model_dump(mode="json"), sort_keys=True)


def part_of(runs: Iterable[tuple[RunSpec, Result]], files: Mapping[str, bytes]) -> Part:
    """Of runs that repeat one another, the last counts."""
    distinct = {_as_it_ran(spec, result): result for spec, result in runs}
    config = parse_config(
        {"name": "Replay of a bundle", "bench": list(map(json.loads, distinct)), "files": files}
    )
    results = [Result(**each.model_dump(include=set(Result.model_fields))) for each in distinct.values()]
    return Part(config=config, results=results)


def write_bundle(bundle: Bundle) -> bytes:
    document = bundle.model_dump(mode="json", exclude={"parts"})
    document["parts"] = [part.model_dump(mode="json", exclude_defaults=True) for part in bundle.parts]
    data = (json.dumps(document, indent=1) + "\n").encode()
    if len(data) > MAX_BUNDLE_BYTES:
        raise BadInputError(f"a bundle holds at most {MAX_BUNDLE_BYTES >> 20} MiB; choose fewer results")
    return data


def read_bundle(data: bytes, source: str) -> Bundle:
    try:
        raw = json.loads(decode_text(data, source))
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"is not a bundle, since it is not JSON: {error}", source=source) from None
    if not isinstance(raw, dict) or raw.get("format") != FORMAT:
        raise BadInputError("is not a bundle; `maskbench export bundle` writes one", source=source)
    if raw.get("version") != VERSION:
        raise BadInputError(
            f"is {raw.get('version')!r:.40}, and this maskbench reads {VERSION}", key="version", source=source
        )
    return validate(Bundle, raw, source)


def _numbers(result: Result) -> dict[str, Any]:
    """Each number by its name. A component's are named after its place in the tree."""

    def of_components(components: Sequence[Mapping[str, Any]], above: str) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for each in components:
            path = f"{above}.{each['name']}"
            found |= {f"{path}.{cost}": each[cost] for cost in ("cycles", "random_bytes")}
            found |= of_components(each["parts"], path)
        return found

    metrics = result.model_dump(include={*Metrics.model_fields, *_OTHER_NUMBERS}, exclude_none=True)
    components = metrics.pop("components", [])
    return metrics | of_components(components, "components")


def compare(bundled: Result, replayed: Result) -> Replayed:
    expected, got = _numbers(bundled), _numbers(replayed)
    pairs = {name: (value, got.get(name)) for name, value in expected.items()}
    if replayed.status != "ok":
        pairs = {"status": ("ok", f"{replayed.status}: {replayed.error}")}
    causes = [
        f"{meaning} was {str(then)[:12]} and is {str(now)[:12]}"
        for name, meaning in _CAUSES.items()
        if (now := getattr(replayed, name)) is not None and (then := getattr(bundled, name)) != now
    ]
    if bundled.leakage and replayed.leakage and (then := bundled.leakage.version) != replayed.leakage.version:
        causes.append(f"the leakage test's version was {then} and is {replayed.leakage.version}")
    old, new = bundled.proof_report, replayed.proof_report
    if old and new and old.version != new.version:
        causes.append(f"the prover's version was {old.version} and is {new.version}")
    return Replayed(
        **bundled.model_dump(include={"family", "variant", "shares", "params"}),
        numbers=len(expected),
        differences=[
            Difference(field=name, bundled=old, replayed=new)
            for name, (old, new) in pairs.items()
            if old != new
        ],
        causes=causes,
    )
