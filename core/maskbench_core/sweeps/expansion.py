"""Expands a config into its runs."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, product
from math import prod
from pathlib import PurePosixPath
from typing import Any, get_args

from maskbench_core.analyses.leakage.report import AskedTest
from maskbench_core.catalogue import circuits
from maskbench_core.catalogue.bindings import applies, with_defaults
from maskbench_core.catalogue.loading import Catalogue, load_catalogue
from maskbench_core.catalogue.manifests import Family
from maskbench_core.catalogue.own import OwnCatalogue, own_catalogue
from maskbench_core.chips.boards import why_not_on_chip
from maskbench_core.chips.profiles import Profile, load_profile, parse_profile, profile_names
from maskbench_core.errors import BadInputError, unknown
from maskbench_core.reading import attachments
from maskbench_core.reading.elf_header import check_elf_header
from maskbench_core.reading.flags import DEFAULT_OPTIMISATION
from maskbench_core.reading.limits import MAX_RUNS
from maskbench_core.records.hardening import why_not_hardened
from maskbench_core.records.specs import (
    ELF_FAMILY,
    FUNCTION_FAMILY,
    OwnCode,
    Prebuilt,
    RunSpec,
    Secret,
    TargetName,
)
from maskbench_core.sweeps.config import Bench, Config
from maskbench_core.sweeps.origins import with_origins
from maskbench_core.workloads.kem.vectors_check import check_vectors

Fields = dict[str, Any]
AVAILABLE_TARGETS = get_args(TargetName)


@dataclass(frozen=True)
class Sweep:
    name: str
    runs: list[RunSpec]
    #: The contents of the runs' files, by SHA-256.
    blobs: dict[str, bytes]


def expand(config: Config, catalogue: Catalogue | None = None) -> Sweep:
    """Every distinct run of the config, in the order written."""
    catalogue = catalogue or load_catalogue()
    digests = {name: hashlib.sha256(contents).hexdigest() for name, contents in config.files.items()}
    plans = []
    for number, bench in enumerate(config.bench, 1):
        with _blaming(f"bench[{number}]", config.source):
            plans.append(_BenchPlan(bench, catalogue, config.files))
    if (size := sum(plan.size for plan in plans)) > MAX_RUNS:
        message = f"the sweep has {size:,} runs, and the limit for one job is {MAX_RUNS:,}"
        raise BadInputError(message, key="bench", source=config.source)
    runs: dict[str, RunSpec] = {}
    for number, plan in enumerate(plans, 1):
        with _blaming(f"bench[{number}]", config.source):
            for spec in plan.runs(digests, config.tracked):
                runs.setdefault(spec.digest(), spec)
    blobs = {digest: config.files[name] for spec in runs.values() for name, digest in spec.files.items()}
    name = config.name or ", ".join(dict.fromkeys(spec.family for spec in runs.values()))[:200]
    return Sweep(name, with_origins(list(runs.values())), blobs)


@contextmanager
def _blaming(key: str, source: str | None = None) -> Iterator[None]:
    """Prefixes the key of any bad input raised inside."""
    try:
        yield
    except BadInputError as error:
        if error.source:
            raise
        path = f"{key}.{error.key}" if error.key else key
        raise BadInputError(error.message, key=path, source=source) from None


def _combinations(axes: Mapping[str, Sequence[Any]]) -> Iterator[Fields]:
    return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))


def _count(axes: Mapping[str, Sequence[Any]]) -> int:
    return prod(map(len, axes.values()))


class _BenchPlan:
    """One `[[bench]]` with its names checked, which knows its size before it is expanded."""

    def __init__(self, bench: Bench, catalogue: Catalogue, files: Mapping[str, bytes]) -> None:
        self.bench = bench
        self.own = own_catalogue(catalogue, files, bench.variant_folders, bench.firmware)
        self.catalogue = catalogue = self.own.catalogue
        self.files = files
        with _blaming("family"):
            self.families = [catalogue.family(name) for name in bench.family or []]
        self._check_variants()
        self._check_params()
        self._check_bindings()
        self._check_variant_folders()
        self._unused_bindings = set(bench.bindings)
        chip_targets = [target for target in bench.target if target != "rtl"]
        with _blaming("profile"):
            self.chips = {typed: self._chip(typed) for typed in bench.profile if chip_targets}
        profiles = [
            {"profile": chip.name, "profile_file": typed if attachments.is_path(typed) else None}
            for typed, chip in self.chips.items()
        ]
        self.environments: dict[str, Sequence[Any]] = {
            "profile": profiles,
            "rng": bench.rng,
            "toolchain": bench.toolchain or [None],
            "flags": self._flag_sets(),
            "target": chip_targets,
            "seed": bench.seed,
        }
        # Hardware has no chip or compiler, never waits for a mask, and only its traces depend on a seed.
        self.hardware_environments: dict[str, Sequence[Any]] = {
            "rng": list(dict.fromkeys("zero" if rng == "zero" else "free" for rng in bench.rng)),
            "target": [target for target in bench.target if target == "rtl"],
            "seed": bench.seed if bench.leakage else [1],
        }

    @property
    def size(self) -> int:
        def runs(environments: Mapping[str, Sequence[Any]], in_hardware: bool) -> int:
            cases = sum(
                len(self._variants(family)) * _count(self._params(family, in_hardware))
                for family in self.families
            )
            return (cases or 1) * _count(environments)

        each = runs(self.environments, False) + runs(self.hardware_environments, True)
        return each * _count(self.bench.bindings) * len(self.bench.share_counts)

    def runs(self, digests: Mapping[str, str], tracked: bool) -> Iterator[RunSpec]:
        for fields in chain(self._on_chips(), self._in_hardware()):
            named = [*fields.get("files", []), fields.get("profile_file"), fields.get("vectors")]
            fields["files"] = {name: digests[name] for name in named if name}
            spec = RunSpec(**fields, order=fields["shares"] - 1, tracked=tracked)
            yield (
                spec.model_copy(update={"hardened": False})
                if spec.hardened and why_not_hardened(spec)
                else spec
            )
        if self._unused_bindings:
            key = min(self._unused_bindings)
            raise BadInputError(f"none of the chosen variants calls {key}", key=f"bindings.{key}")

    def _on_chips(self) -> Iterator[Fields]:
        if not self.environments["target"]:
            return
        for case in self._catalogue_cases(self.own, False) if self.families else self._own_cases():
            for environment in _combinations(self.environments):
                fields = {**case, **environment, **environment["profile"]}
                fields["max_cycles"] = self.bench.max_cycles
                if not fields.get("unsupported"):
                    chip = self.chips[fields.get("profile_file") or fields["profile"]]
                    fields["unsupported"] = why_not_on_chip(
                        chip, fields["rng"], fields["target"], bool(self.bench.elf)
                    )
                if fields["target"] == "board":
                    fields["repeats"] = self.bench.repeats
                yield fields | {"leakage": self._leakage(fields["target"])}

    def _in_hardware(self) -> Iterator[Fields]:
        if not self.hardware_environments["target"]:
            return
        leakage = self.bench.leakage and self.bench.leakage.test_of_hardware()
        for case in (
            self._catalogue_cases(self.own.in_hardware(), True) if self.families else self._own_cases()
        ):
            fields = case | {
                "profile": circuits.NO_PROFILE,
                "synthesis": self.bench.synthesis,
                "leakage": leakage,
            }
            if self.families:
                fields["params"] = {name: value for name, value in case["params"].items() if name != "batch"}
                # Only manifests decide a circuit, so a commit to the C sources leaves the run equal.
                fields["files"] = [name for name in case["files"] if name.endswith(".toml")]
            else:
                fields["unsupported"] = circuits.NO_HARDWARE_FORM
            yield from (fields | environment for environment in _combinations(self.hardware_environments))

    def _leakage(self, target: str) -> AskedTest | None:
        bench = self.bench
        if bench.leakage is None:
            return None
        if bench.elf or target != "emulator":
            raise BadInputError(
                "a leakage test needs a family or a function, on the emulator or rtl", key="leakage"
            )
        if bench.function and not bench.secrets:
            raise BadInputError("a leakage test needs to know the function's secrets", key="secrets")
        return bench.leakage.test()

    def _variants(self, family: Family) -> list[str]:
        return [name for name in self.bench.variants or family.variants if name in family.variants]

    def _params(self, family: Family, in_hardware: bool) -> dict[str, list[int | str]]:
        """A pipeline takes one value in each clock, so it has no batch."""
        names = [name for name in family.params if not (in_hardware and name == "batch")]
        return {name: self.bench.params[name] for name in names if name in self.bench.params}

    def _flag_sets(self) -> list[list[str]]:
        flags = self.bench.flags
        if self.bench.elf or any(flag.startswith("-O") for flag in flags):
            return [sorted(flags, key=lambda flag: not flag.startswith("-O"))]
        return [[f"-{level}", *flags] for level in self.bench.opt or [DEFAULT_OPTIMISATION]]

    def _file(self, name: str) -> str:
        if name not in self.files:
            raise BadInputError(f"the file {name!r} was not sent with the config")
        return name

    def _chip(self, typed: str) -> Profile:
        if attachments.is_path(typed):
            return parse_profile(self.files[self._file(typed)], typed)
        if typed not in profile_names():
            raise BadInputError(unknown("profile", typed, profile_names()))
        return load_profile(typed)

    def _check_variants(self) -> None:
        known = {name for family in self.families for name in family.variants}
        for name in self.bench.variants or []:
            if name not in known:
                raise BadInputError(unknown("variant", name, known), key="variants")
        for family in self.families:
            if not self._variants(family):
                raise BadInputError(f"{family.name} has none of these variants", key="variants")

    def _check_params(self) -> None:
        for name, values in self.bench.params.items():
            declared = [family.params[name] for family in self.families if name in family.params]
            with _blaming(f"params.{name}"):
                if not declared:
                    known = {known for family in self.families for known in family.params}
                    raise BadInputError(unknown("parameter", name, known))
                for parameter, value in product(declared, values):
                    if parameter.choices and value not in parameter.choices:
                        raise BadInputError(unknown(name, str(value), parameter.choices))
                    if not parameter.choices and (isinstance(value, str) or value < min(parameter.min, 1)):
                        raise BadInputError(f"must be a whole number from {parameter.min} up, not {value!r}")

    def _check_bindings(self) -> None:
        for key, variants in self.bench.bindings.items():
            with _blaming(f"bindings.{key}"):
                *_, bound = (self.catalogue.family(name) for name in key.split("."))
                for variant in variants:
                    self.catalogue.variant(bound.name, variant)

    def _check_variant_folders(self) -> None:
        variants = [self.catalogue.variant(*key) for key in self.own.folders]
        called = {name for variant in variants for name in variant.calls}
        called |= {name for variant in variants if variant.hardware for name in variant.hardware.calls}
        bound = {name for names in self.bench.bindings.values() for name in names}
        for family, name in self.own.folders:
            if family not in {*(self.bench.family or []), *called} and name not in bound:
                message = f"no run uses {name}; run the family {family}, or bind it with {family}={name}"
                raise BadInputError(message, key="variant_folders")

    def _catalogue_cases(self, own: OwnCatalogue, in_hardware: bool) -> Iterator[Fields]:
        bench, unused = self.bench, self._unused_bindings
        for family in self.families:
            with _blaming("vectors"):
                if bench.vectors and family.kind != "kem":
                    raise BadInputError(f"known-answer vectors are for KEMs, and {family.name} is not one")
                vectors = bench.vectors and self._file(bench.vectors)
                if vectors:
                    check_vectors(self.files[vectors], vectors, family.name, self.own.installed)
            for params, variant, bindings, shares in product(
                (with_defaults(family, given) for given in _combinations(self._params(family, in_hardware))),
                self._variants(family),
                _combinations(bench.bindings),
                bench.share_counts,
            ):
                if in_hardware and family.variants[variant].hardware:
                    circuits.check_size(shares, params)
                with _blaming("bindings" if bindings else "variants"):
                    node = own.resolve(family.name, variant, shares, params, bindings)
                unsupported = node.unsupported() or self.own.why_unchecked(node)
                paths = [path for path, _ in node.walk()]
                unused -= {key for key in unused if unsupported or any(applies(key, path) for path in paths)}
                no_claim = "one share is unmasked" if shares == 1 else node.why_no_claim()
                yield {
                    "family": family.name,
                    "variant": variant,
                    "shares": shares,
                    "params": params,
                    "bindings": node.bindings(),
                    "workload": family.workload,
                    "claim": None if no_claim else node.variant.notion,
                    "claim_note": no_claim,
                    "hardened": node.hardened(),
                    "unsupported": unsupported,
                    "vectors": vectors,
                    **self.own.fields_for(node, self.files),
                }

    def _own_cases(self) -> Iterator[Fields]:
        case = self._prebuilt(self.bench.elf) if self.bench.elf else self._own_code()
        return ({**case, "shares": shares} for shares in self.bench.share_counts)

    def _prebuilt(self, elf: str) -> Fields:
        with _blaming("elf"):
            prebuilt = Prebuilt(file=self._file(elf), call=self.bench.call)
        check_elf_header(self.files[elf], elf)
        variant = prebuilt.call or PurePosixPath(elf).name
        return {"family": ELF_FAMILY, "variant": variant, "prebuilt": prebuilt, "files": [elf]}

    def _own_code(self) -> Fields:
        bench = self.bench
        sources: list[str] = []
        for pattern in bench.sources:
            matches = attachments.matching(pattern, self.files)
            matches = [name for name in matches if name.endswith(attachments.SOURCE_SUFFIXES)]
            if not matches:
                message = f"{pattern!r} matches no .c, .S or .s file; paths are relative to the config"
                raise BadInputError(message, key="sources")
            sources += [name for name in matches if name not in sources]
        includes = [attachments.normalise(folder) for folder in bench.includes]
        if not all(map(attachments.stays_inside, includes)):
            raise BadInputError("must stay inside the folder of the config", key="includes")
        own_code = OwnCode(
            function=str(bench.function),
            sources=sources,
            includes=includes,
            defines=bench.defines,
            secrets=[Secret(**secret.model_dump()) for secret in bench.secrets],
        )
        headers = [name for name in self.files if name.endswith(attachments.HEADER_SUFFIXES)]
        return {
            "family": FUNCTION_FAMILY,
            "variant": own_code.function,
            "own_code": own_code,
            "files": [*sources, *headers],
        }
