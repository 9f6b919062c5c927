"""Counts a board's failures, across runs and restarts, and keeps runs from one that keeps failing."""

from pathlib import Path

from pydantic import ValidationError

from maskbench_core.model import Record
from maskbench_host.folders import home_dir
from maskbench_worker.targets.board.lease import file_name

QUARANTINE_AFTER = 3


def _remedy(probe: str) -> str:
    return f"Once it is mended, a self-test lets it work again: `maskbench boards --check --probe {probe}`"


class Health(Record):
    #: In a row.
    failures: int = 0
    last_failure: str = ""
    #: Why it failed the last self-test that was asked of it. A look at the board does not show that.
    failed_check: str = ""

    def why_failing(self, probe: str) -> str | None:
        if not self.failed_check:
            return None
        cause = self.failed_check.rstrip(".?")
        return f"the board behind {probe} takes no runs since its last check: {cause}. {_remedy(probe)}"

    def why_quarantined(self, probe: str) -> str | None:
        if self.failures < QUARANTINE_AFTER:
            return None
        return (
            f"the board behind {probe} is quarantined after {self.failures} failures in a row. "
            f"The last: {self.last_failure.rstrip('.?')}. {_remedy(probe)}"
        )


def _path(probe: str) -> Path:
    return home_dir() / "boards" / f"{file_name(probe)}.json"


def health_of(probe: str) -> Health:
    try:
        return Health.model_validate_json(_path(probe).read_bytes())
    except (OSError, ValidationError):
        return Health()


def record_failure(probe: str, reason: str) -> Health:
    return _change(probe, Health(failures=health_of(probe).failures + 1, last_failure=reason[:1000]))


def record_failed_check(probe: str, reason: str) -> None:
    _change(probe, Health(failed_check=reason[:1000]))


def _change(probe: str, changes: Health) -> Health:
    health = health_of(probe) | changes
    _path(probe).parent.mkdir(parents=True, exist_ok=True)
    _path(probe).write_text(health.model_dump_json(), encoding="utf-8")
    return health


def record_success(probe: str) -> None:
    _path(probe).unlink(missing_ok=True)
