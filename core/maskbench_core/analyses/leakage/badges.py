"""A leakage verdict in short, as it shows beside the cycles of every run of its image."""

from typing import Any, Self

from pydantic import model_validator

from maskbench_core.analyses.leakage.coverage import first_coverage
from maskbench_core.analyses.leakage.fields import LeakageFields
from maskbench_core.analyses.leakage.report import MOMENTS, LeakageTest, Verdict
from maskbench_core.analyses.protocol import ImageVerdict


class Badge(ImageVerdict):
    """The gravest verdict on an image, or its most searching quiet test."""

    verdict: Verdict
    #: The lowest that leaks. In a quiet test, the most samples that were tested together.
    order: int
    #: The fewest probes that show a leak: 1 for a single sample's variance too. d shares must resist d - 1.
    probes: int
    test: LeakageTest
    partial: bool
    covers: str

    @model_validator(mode="before")
    @classmethod
    def _completes_a_stored_first_version(cls, raw: Any) -> Any:
        if not isinstance(raw, dict) or "covers" in raw:
            return raw
        test = LeakageTest.model_validate(raw["test"])
        order = raw["order"] if raw["verdict"] == "leak" else _tested_together(test)
        label = _label(raw["verdict"], order, order, partial=True)
        return raw | first_coverage(test)._asdict() | {"order": order, "probes": order, "label": label}

    @classmethod
    def of(cls, result: LeakageFields, run_id: int, zero_masks: bool = False) -> Self | None:
        """A check with registers taken out is of another circuit than the run's."""
        if not (result.verdict and (report := result.leakage)) or report.test.without_register:
            return None
        probes, order = report.gravest or (_tested_together(report.test),) * 2
        return cls(
            run_id=run_id,
            verdict=result.verdict,
            order=order,
            probes=probes,
            zero_masks=zero_masks,
            test=report.test,
            partial=bool(result.partial),
            covers=str(result.covers),
            label=_label(result.verdict, order, probes, bool(result.partial)),
        )

    @property
    def weight(self) -> tuple[int, ...]:
        """No later test hides a leak. Among quiet tests, the most searching is the heaviest."""
        test = self.test
        if self.verdict == "leak":
            return 1, -self.probes, -self.order, self.run_id
        return (
            0,
            not self.partial,
            -len(test.public),
            not test.within and test.models != ["glitch"],
            len(set(test.models) - {"glitch"}),
            not test.noise,
            len(test.fixed_secrets),
            self.order,
            test.traces,
            self.run_id,
        )


def _tested_together(test: LeakageTest) -> int:
    return 2 if test.is_bivariate else 1


def _label(verdict: Verdict, order: int, probes: int, partial: bool) -> str:
    if verdict == "leak":
        return f"leaks at order {order}" if probes == order else f"leaks in one sample's {MOMENTS[order - 1]}"
    return "none found (partial test)" if partial else f"none found to order {order}"
