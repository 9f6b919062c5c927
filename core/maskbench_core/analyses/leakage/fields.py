"""The fields that a leakage test adds to a result."""

from typing import Any

from pydantic import Field, ValidationInfo, field_validator

from maskbench_core.analyses.leakage.coverage import coverage_of
from maskbench_core.analyses.leakage.report import LeakageReport, Verdict
from maskbench_core.model import Record


class LeakageFields(Record):
    #: Where an `ok` run could not be assessed they are None, and `error` says why.
    verdict: Verdict | None = None
    max_t: float | None = None
    threshold: float | None = None
    traces: int | None = None
    leakage: LeakageReport | None = None
    #: True unless the test covered the whole call, under all models, at every tuple of up to `order` samples.
    partial: bool | None = Field(None, validate_default=True)
    #: One sentence on what it did cover.
    covers: str | None = Field(None, validate_default=True)

    @field_validator("partial", "covers")
    @classmethod
    def _follows_from_the_report(cls, _given: Any, info: ValidationInfo) -> Any:
        report, shares = info.data.get("leakage"), info.data.get("shares")
        return getattr(coverage_of(report, shares), str(info.field_name)) if report and shares else None
