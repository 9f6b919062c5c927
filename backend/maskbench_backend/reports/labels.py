"""What a run is called, and what must be said wherever its numbers show."""

import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from maskbench_backend.models import Labels, Setup
from maskbench_backend.reports.dimensions import PARAM
from maskbench_backend.store.setups import SETUP_FIELDS, users_code
from maskbench_core.catalogue.bindings import applies, resolve, with_defaults
from maskbench_core.catalogue.loading import Catalogue, load_catalogue
from maskbench_core.errors import BadInputError
from maskbench_core.records.specs import ELF_FAMILY, FUNCTION_FAMILY, RunAxes, RunSpec
from maskbench_core.records.targets import EMULATOR, target_named
from maskbench_core.sweeps.origins import origin_label

_REMEMBERED = 20_000
_Pairs = tuple[tuple[str, int | str], ...]
_Calls = dict[tuple[str, ...], str]


def lacks_claim(run: RunAxes) -> bool:
    """One share is unmasked, and of the user's own code maskbench claims nothing, so neither is warned of."""
    return not run.claim and run.shares > 1 and run.family not in (FUNCTION_FAMILY, ELF_FAMILY)


def subject_of(at: Mapping[str, str]) -> str:
    details = ", ".join(filter(None, (at.get("origin"), at.get("bindings"))))
    return f"{at['variant']} ({details})" if details else at["variant"]


def _brief(names: Sequence[str]) -> str:
    """Many files are counted, but every define shows."""
    settings = [name for name in names if "=" in name]
    return " ".join([origin_label([name for name in names if name not in settings]), *settings]).strip()


def labels_of(run: Setup, bindings: str, has_numbers: bool) -> Labels:
    """`bindings` are those to be named. Without numbers, a run's board may be real or virtual."""
    is_virtual = run.runs_on.needs_board and run.provenance == "modelled"
    if is_virtual and not has_numbers:
        is_virtual, run = False, run.model_copy(update={"provenance": None})
    medium = EMULATOR.medium if is_virtual else run.runs_on.medium or f"on {run.target}"
    at = {
        "family": run.family,
        "variant": run.variant,
        "origin": run.origin or "",
        "shares": str(run.shares),
        **{PARAM + name: str(value) for name, value in run.params.items()},
        "bindings": bindings,
        "profile": run.profile_label,
        "rng": run.rng,
        "toolchain": " ".join(filter(None, (run.toolchain, run.toolchain_version))),
        "flags": " ".join(run.flags),
        "target": f"virtual {run.target}" if is_virtual else run.target,
        "provenance": run.provenance or "",
        "model": run.model_version or "",
        "workload": str(run.workload),
        "seed": str(run.seed),
    }
    if run.runs_on.is_circuit:
        at |= {"profile": "", "seed": "", "rng": "zero" if run.rng == "zero" else ""}
    caveats = {"no security claim": run.claim_note} if lacks_claim(run) else {}
    return Labels(
        subject=subject_of(at),
        source=f"{run.provenance.capitalize()} {medium}" if run.provenance else "",
        caveats=caveats | ({"not validated": None} if run.validated is False else {}),
        at={name: value for name, value in at.items() if value},
        code=f"{_brief(run.code.names)} #{run.code.digest[:6]}" if run.code else "",
    )


class Labeller:
    """Remembers its answers, since resolving a KEM's bindings takes milliseconds."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._circuits = catalogue, catalogue.in_hardware()
        self.read_setup = lru_cache(_REMEMBERED)(self._read_setup)
        self._defaults = lru_cache(_REMEMBERED)(self._resolve)

    def of_spec(self, spec: RunSpec) -> Labels:
        """Of a run that has no result yet."""
        run = Setup(**spec.model_dump(include=SETUP_FIELDS), code=users_code(spec))
        return self.of_setup(run.model_dump_json())

    def of_setup(self, axes: str, has_numbers: bool = True) -> Labels:
        labels: Labels = self.read_setup(axes, has_numbers)["labels"]
        return labels

    def _read_setup(self, text: str, has_numbers: bool = True) -> dict[str, Any]:
        """The fields of a `Setup` in JSON, and its `labels`."""
        run = Setup.model_validate_json(text)
        return vars(run) | {
            "labels": labels_of(run, ", ".join(map("=".join, self.departures(run).items())), has_numbers)
        }

    def departures(self, run: RunAxes) -> dict[str, str]:
        """The bindings that depart from the variant's own. Those vary with the shares, and split no line."""
        if not run.bindings:
            return {}
        defaults = self._defaults(run.target, run.family, run.variant, run.shares, tuple(run.params.items()))

        def departs(key: str, serving: str) -> bool:
            # Where a family's callers get different variants, each key is a whole path.
            is_path = "." in key or any(other.endswith(f".{key}") for other in run.bindings)
            calls = [path for path in defaults if (".".join(path) == key if is_path else applies(key, path))]
            return {defaults[path] for path in calls} != {serving}

        return {key: name for key, name in sorted(run.bindings.items()) if departs(key, name)}

    def _resolve(self, target: str, family: str, variant: str, shares: int, params: _Pairs) -> _Calls:
        """What serves each call when nothing is bound."""
        catalogue = self._circuits if target_named(target).is_circuit else self._catalogue
        try:
            all_params = with_defaults(catalogue.family(family), dict(params))
            shipped = resolve(catalogue, family, variant, shares, all_params, {})
        except (BadInputError, KeyError):  # the user's code, or a result that has outlived its variant
            return {}
        return {path: node.variant.name for path, node in shipped.walk() if path}


@lru_cache(1)
def _labeller(_identity: int) -> Labeller:
    return Labeller(load_catalogue())


@lru_cache(1)
def _catalogue_at(_second: int) -> Catalogue:
    """Looking at every manifest takes as long as finding a page of results."""
    return load_catalogue()


def labeller() -> Labeller:
    """The same one, until a second after a manifest has changed."""
    return _labeller(id(_catalogue_at(int(time.monotonic()))))
