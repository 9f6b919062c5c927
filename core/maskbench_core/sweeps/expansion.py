"""Expands a config into its runs."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, product

from maskbench_core.analyses.protocol import Analysis, Planned
from maskbench_core.analyses.table import ANALYSES
from maskbench_core.catalogue.circuits import NO_HARDWARE_FORM
from maskbench_core.catalogue.loading import Catalogue, load_catalogue
from maskbench_core.chips.profiles import Profile, is_edited, load_profile, parse_profile, profile_names
from maskbench_core.errors import BadInputError, blaming, unknown
from maskbench_core.model import Record
from maskbench_core.reading.attachments import is_path
from maskbench_core.reading.limits import MAX_RUNS
from maskbench_core.records.hardening import why_not_hardened
from maskbench_core.records.specs import (
    RunSpec,
)
from maskbench_core.records.targets import TARGETS, Axes, Target
from maskbench_core.sweeps.config import Bench, Config
from maskbench_core.sweeps.origins import with_origins
from maskbench_core.sweeps.sources.protocol import Fields, combinations, count_of, sent


@dataclass(frozen=True)
class Sweep:
    name: str
    runs: list[RunSpec]
    #: The contents of the runs' files, by SHA-256.
    blobs: dict[str, bytes]


def expand(config: Config, catalogue: Catalogue | None = None) -> Sweep:
    """Every distinct run of the config, in the order written."""
    catalogue = catalogue or load_catalogue()
    files = config.files | config.checkout
    digests = {name: hashlib.sha256(contents).hexdigest() for name, contents in files.items()}
    plans = []
    for number, bench in enumerate(config.bench, 1):
        with blaming(f"bench[{number}]", config.source):
            own = files if bench.code_source.needs_checkout else config.files
            plans.append(_BenchPlan(bench, catalogue, own))
    if (size := sum(plan.size for plan in plans)) > MAX_RUNS:
        message = f"the sweep has {size:,} runs, and the limit for one job is {MAX_RUNS:,}"
        raise BadInputError(message, key="bench", source=config.source)
    runs: dict[str, RunSpec] = {}
    titles: dict[str, None] = {}
    for number, plan in enumerate(plans, 1):
        with blaming(f"bench[{number}]", config.source):
            for spec in plan.runs(digests, config.tracked):
                runs.setdefault(spec.digest(), spec)
                titles.setdefault(plan.source.title_of(spec))
    blobs = {digest: files[name] for spec in runs.values() for name, digest in spec.files.items()}
    name = config.name or ", ".join(titles)[:200]
    return Sweep(name, with_origins(list(runs.values())), blobs)


class _BenchPlan:
    """One `[[bench]]` with its names checked, which knows its size before it is expanded."""

    def __init__(self, bench: Bench, catalogue: Catalogue, files: Mapping[str, bytes]) -> None:
        self.bench = bench
        self.source = bench.code_source(bench, bench.share_counts, catalogue, files)
        self.targets = sorted((TARGETS[name] for name in bench.target), key=lambda each: each.is_circuit)
        self.analyses = [each for name, each in ANALYSES.items() if getattr(bench, name)]
        with blaming("profile"):
            self.chips = {
                typed: _chip(typed, files) for typed in bench.profile if not self.targets[0].is_circuit
            }
        asked: Axes = {
            "profile": bench.profile,
            "rng": bench.rng,
            "toolchain": bench.toolchain or [None],
            "flags": self._flag_sets(),
            "seed": bench.seed,
            **{key: [getattr(bench, key)] for key in ("max_cycles", "repeats", "synthesis")},
        }
        self.axes = {each: each.environments(asked, bool(self.analyses)) for each in self.targets}
        self.size = sum(self.source.count(each) * count_of(axes) for each, axes in self.axes.items())

    def runs(self, digests: Mapping[str, str], tracked: bool) -> Iterator[RunSpec]:
        # Targets of one form have the same cases, and their runs of one environment stand side by side.
        for _, grouped in groupby(self.targets, lambda each: each.is_circuit):
            alike = list(grouped)
            environments = [each for target in alike for each in enumerate(self._environments(target))]
            environments.sort(key=lambda each: each[0] // len(self.bench.seed))
            for case, (_, environment) in product(self.source.cases(alike[0]), environments):
                fields = (
                    case
                    | environment
                    | {"unsupported": case.get("unsupported") or environment["unsupported"]}
                )
                named = [*fields["files"], fields.get("profile_file"), fields.get("vectors")]
                fields["files"] = {name: digests[name] for name in named if name}
                spec = self._suited(RunSpec(**fields, order=fields["shares"] - 1, tracked=tracked))
                is_mislabelled = spec.hardened and why_not_hardened(spec)
                yield spec.model_copy(update={"hardened": False}) if is_mislabelled else spec
        self.source.check_all_was_used()

    def _suited(self, spec: RunSpec) -> RunSpec:
        """Without the analyses that have nothing to judge in it."""
        if not self.analyses:
            return spec
        secrets = spec.call_inputs.secrets if spec.call_inputs else None
        run = Planned(spec.shares, max(self.bench.share_counts), spec.claim, spec.rng, secrets)
        idle = [each.name for each, asked in spec.analyses if not each.suits(asked, run)]
        return spec.model_copy(update=dict.fromkeys(idle))

    def _environments(self, target: Target) -> Iterator[Fields]:
        shared = {"target": target.name, **{each.name: self._ask(each, target) for each in self.analyses}}
        for fields in combinations(self.axes[target]):
            if target.is_circuit:
                fields["unsupported"] = None if self.source.has_circuits else NO_HARDWARE_FORM
            else:
                chip, rng = self.chips[typed := fields["profile"]], fields["rng"]
                fields |= {"profile": chip.name, "profile_file": typed if is_path(typed) else None}
                fields["edited_profile"] = is_path(typed) and is_edited(chip.name, chip.digest())
                fields["unsupported"] = chip.why_not(rng) or target.why_not(
                    chip, rng, not self.source.is_compiled
                )
            yield fields | shared

    def _ask(self, analysis: Analysis, target: Target) -> Record:
        if target.name not in analysis.assessors:
            message = (
                f"{analysis.title} runs on the target {' or '.join(analysis.assessors)}, not on {target.name}"
            )
            raise BadInputError(message, key=analysis.name)
        if analysis.needs_secrets and not target.is_circuit:
            self.source.check_secrets(analysis.title)
        return analysis.ask(getattr(self.bench, analysis.name), target.is_circuit)

    def _flag_sets(self) -> list[list[str]]:
        flags = self.bench.flags
        if not self.source.is_compiled or any(flag.startswith("-O") for flag in flags):
            return [sorted(flags, key=lambda flag: not flag.startswith("-O"))]
        return [[f"-{level}", *flags] for level in self.bench.opt or [self.source.default_optimisation]]


def _chip(typed: str, files: Mapping[str, bytes]) -> Profile:
    if is_path(typed):
        return parse_profile(files[sent(typed, files)], typed)
    if typed not in profile_names():
        raise BadInputError(unknown("profile", typed, profile_names()))
    return load_profile(typed)
