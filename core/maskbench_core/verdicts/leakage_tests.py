"""A case's leakage test as one commit ran it, and the ways in which another is weaker."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from maskbench_core.analyses.leakage.report import MAX_WINDOW, AskedTest, LeakageReport
from maskbench_core.analyses.profiling import source_name
from maskbench_core.analyses.secrets import Secret
from maskbench_core.model import Record
from maskbench_core.records.results import Result
from maskbench_core.records.specs import CallInputs, RunSpec

_FOUND = {"leaking", "leaking_in_pairs", "traced_functions", "untraced_functions"}


class Leaking(NamedTuple):
    """What one probe shows, two show as well."""

    #: `function/model`.
    name: str
    probes: int
    #: With zero masks everything leaks, which says nothing of the code with real ones.
    is_control: bool

    def renamed(self, functions: Mapping[str, str]) -> "Leaking":
        function, slash, model = self.name.partition("/")
        own = source_name(function)
        return self._replace(name=f"{functions.get(own, own)}{function[len(own) :]}{slash}{model}")


class Tested(Record):
    #: As it was carried out, or as it was asked for if it gave no verdict.
    test: AskedTest
    secrets: list[Secret]
    setup: str | None = None
    masks: list[str] = []
    seed: int
    rng: str
    #: Each `function/model` that leaked. None without a verdict.
    leaking: list[str] | None
    leaking_in_pairs: list[str] = []
    traced_functions: list[str] = []
    untraced_functions: list[str] = []

    @classmethod
    def of(cls, spec: RunSpec, result: Result) -> "Tested | None":
        if spec.leakage is None:
            return None
        report = result.leakage
        return cls(
            test=_carried_out(report) if report else spec.leakage,
            **_inputs_of(spec.call_inputs or CallInputs()),
            seed=spec.seed,
            rng=spec.rng,
            **(report.model_dump(include=_FOUND) if report else {"leaking": None}),
        )

    @property
    def leaks(self) -> list[Leaking]:
        return [
            Leaking(name, probes, self.rng == "zero")
            for name in self.leaking or ()
            for probes in ((2,) if name in self.leaking_in_pairs else (1, 2))
        ]

    def is_same_test(self, other: "Tested") -> bool:
        """Whether the two would find the same in one image."""
        aside = dict.fromkeys(_FOUND, True) | {"test": {"max_seconds", "export"}}
        return self.model_dump(exclude=aside) == other.model_dump(exclude=aside)

    def applied_to(self, spec: RunSpec) -> RunSpec:
        codes = {"own_code": spec.own_code, "prebuilt": spec.prebuilt}
        codes = {key: code and code.model_copy(update=_inputs_of(self)) for key, code in codes.items()}
        test = {"leakage": self.test, "seed": self.seed, "rng": self.rng}
        return spec.unanalysed().model_copy(update=test | codes)

    @property
    def names(self) -> list[str]:
        """Those that the code must have to be put to it."""
        return [*CallInputs(**_inputs_of(self)).names, *filter(None, [self.test.within])]

    def is_as_strong_as(self, other: "Tested") -> bool:
        return not weakenings(other, self)


def _inputs_of(holder: CallInputs | Tested) -> dict[str, Any]:
    return {name: getattr(holder, name) for name in CallInputs.model_fields}


def _carried_out(report: LeakageReport) -> AskedTest:
    """With the widest window for one that took in the whole call, whose length changes with most commits."""
    test = report.test
    has_all_pairs = test.window >= report.instructions - 1
    window = 0 if not test.is_bivariate else MAX_WINDOW if has_all_pairs else test.window
    skipped = report.probing and report.probing.skipped
    models = [model for model in test.models if not (skipped and model == "glitch")]
    return AskedTest.model_validate(dict(test) | {"window": window, "models": models, "export": False})


def weakenings(old: Tested, new: Tested | None, *, old_test_fits: bool = True) -> list[str]:
    """In words. If the old test no longer fits the code, what it names was renamed or reshaped."""
    if new is None:
        return ["the leakage test is gone"]
    found = list(_weaker_options(old.test, new.test))
    if new.rng == "zero" != old.rng:
        found.append(f"rng {old.rng} to zero")
    if widened := [name for name in new.test.public if name not in old.test.public]:
        found.append(f"{', '.join(widened)} is now declared public")
    # Random bytes in place of an input can hide as much as they can mask.
    added = [name for name in new.masks if name not in old.masks]
    if added and (old_test_fits or len(new.masks) > len(old.masks)):
        found.append(f"{', '.join(added)} now gets fresh masks")
    if new.test.within not in (None, old.test.within) and (old_test_fits or not old.test.within):
        found.append(f"within {old.test.within or 'the whole call'} to {new.test.within}")
    elif escaped := [name for name in old.traced_functions if name in {*new.untraced_functions} - {*widened}]:
        where = [f"within {new.test.within}"] * bool(new.test.within)
        where += ["outside what is public"] * bool(new.test.public)
        found.append(f"{', '.join(escaped)} no longer runs {' and '.join(where)}")
    if old_test_fits and new.setup != old.setup:
        found.append(f"setup {old.setup or 'none'} to {new.setup or 'none'}")
    if old_test_fits or len(new.secrets) < len(old.secrets):
        kept = {each.symbol for each in new.secrets}
        found += [
            f"the secret {each.symbol} is {'shared otherwise' if each.symbol in kept else 'left out'}"
            for each in old.secrets
            if each not in new.secrets
        ]
    return found


def _weaker_options(old: AskedTest, new: AskedTest) -> Iterator[str]:
    if dropped := [model for model in old.models if model not in new.models]:
        yield f"without the model{'s' * (len(dropped) > 1)} {', '.join(dropped)}"
    if ["glitch"] in (old.models, new.models):
        # That check is exact, and has no other options.
        return
    if new.traces < old.traces:
        yield f"traces {old.traces:,} to {new.traces:,}"
    if new.noise > old.noise:
        yield f"noise {old.noise:g} to {new.noise:g}"
    if old.test_order and new.test_order and new.test_order < old.test_order:
        yield f"test_order {old.test_order} to {new.test_order}"
    elif old.window and new.window is not None and new.window < old.window and (old.test_order or 2) > 1:
        yield f"window {'of the whole call' if old.window == MAX_WINDOW else old.window} to {new.window}"
    if not set(old.fixed_secrets) <= set(new.fixed_secrets):
        yield f"fixed {old.fixed} to {new.fixed}"
    if new.classes != old.classes:
        yield f"classes {old.classes} to {new.classes}"
