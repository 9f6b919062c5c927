"""The leakage test as a row of the table of analyses."""

from functools import partial

from maskbench_core.analyses.leakage import cost
from maskbench_core.analyses.leakage.badges import Badge
from maskbench_core.analyses.leakage.fields import LeakageFields
from maskbench_core.analyses.leakage.options import LeakageConfig
from maskbench_core.analyses.leakage.report import AskedTest
from maskbench_core.analyses.protocol import Analysis, Tone
from maskbench_core.errors import BadInputError
from maskbench_core.model import Record


class Leakage(Analysis):
    fault_note = "These leak in simulation"

    def ask(self, options: LeakageConfig, is_circuit: bool) -> AskedTest:
        return options.test_of_hardware() if is_circuit else options.test()

    def estimate_seconds(self, asked: AskedTest, shares: int, instructions: int) -> float:
        # How much of the call lies within one function shows only once it is traced.
        traced = 1 if asked.within else instructions
        seconds = partial(cost.estimate_seconds, executed=instructions, traced=traced)
        test = cost.settle(asked, shares, traced, seconds)
        if reason := cost.why_refused(test, seconds(test)):
            raise BadInputError(reason)
        return seconds(test)

    def badge_of(
        self, result: LeakageFields, run_id: int, zero_masks: bool, asked: AskedTest
    ) -> Badge | None:
        return Badge.of(result, run_id, zero_masks)

    def tone_of(self, badge: Badge, order: int) -> Tone:
        """A leak that takes more probes than the masking is meant to resist is no fault of it."""
        if badge.verdict == "leak":
            return "bad" if badge.probes <= order else "plain"
        return "plain" if badge.partial else "good"

    def loss(self, base: Record | None, head: Record) -> None:
        """`verdicts.leaks` follows each leak by function, which takes the runs of earlier commits too."""


LEAKAGE = Leakage(
    name="leakage",
    title="a leakage test",
    options=LeakageConfig,
    asked=AskedTest,
    fields=LeakageFields,
    verdict_field="verdict",
    failing=("leak",),
    assessors={
        "emulator": "maskbench_worker.analyses.leakage.assess:assess",
        "rtl": "maskbench_worker.analyses.leakage.hardware.assess:assess",
    },
    badge_field="badge",
    badge=Badge,
)
