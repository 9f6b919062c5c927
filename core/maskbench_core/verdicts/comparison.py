"""Two commits, compared."""

from datetime import UTC, datetime

from maskbench_core.model import Record
from maskbench_core.verdicts.budget_checks import loosened_budgets
from maskbench_core.verdicts.commits import Commit
from maskbench_core.verdicts.measurements import Side
from maskbench_core.verdicts.rules import CaseComparison, Verdict, gravest

WORKING_TREE = Commit("", subject="working tree")


class CommitSummary(Record):
    #: Null for the working tree.
    sha: str | None
    parents: list[str]
    subject: str
    author: str
    committed_at: datetime | None

    @classmethod
    def of(cls, commit: Commit) -> "CommitSummary":
        return cls(
            sha=commit.sha or None,
            parents=list(commit.parents),
            subject=commit.subject,
            author=commit.author,
            committed_at=datetime.fromtimestamp(commit.committed_at, UTC) if commit.sha else None,
        )


class CommitComparison(Record):
    base: CommitSummary
    head: CommitSummary
    verdict: Verdict
    cases: list[CaseComparison]
    #: Each budget that the head loosens, with the old and the new value.
    loosened: list[str] = []
    notes: list[str]


def comparison_of(
    base: Side, head: Side, cases: list[CaseComparison], rules_before: Side | None = None
) -> CommitComparison:
    """Under the head's budgets, so that a pull request can raise one where its reviewers see it."""
    notes = [*base.notes, *head.notes]
    notes += [
        f"the {name} could not be measured: {side.error}"
        for name, side in (("base", base), ("head", head))
        if side.error
    ]
    if head.pinned and (
        lacking := sum(bool(case.metrics) and case.metrics[0].pinned is None for case in cases)
    ):
        notes.append(f"drift is not checked for {lacking} cases, which have no baseline at {head.pinned}")
    return CommitComparison(
        base=CommitSummary.of(base.commit),
        head=CommitSummary.of(head.commit),
        verdict=gravest(case.verdict for case in cases),
        cases=cases,
        loosened=loosened_budgets(rules_before or base, head),
        notes=list(dict.fromkeys(notes)),
    )
