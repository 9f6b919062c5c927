"""What the tracking services take and return."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from maskbench_core.model import Record
from maskbench_core.reading.attachments import DEFAULT_CONFIG, check_files
from maskbench_core.reading.fields import Line
from maskbench_core.records.metrics import TrackedMetric
from maskbench_core.records.operations import OperationName
from maskbench_core.records.results import Status
from maskbench_core.sweeps.config import FileContents
from maskbench_core.verdicts.comparison import CommitComparison, CommitSummary
from maskbench_core.verdicts.measurements import Case, Environment
from maskbench_core.verdicts.raised import Raised
from maskbench_core.verdicts.rules import Verdict

FindingState = Literal["open", "accepted", "fixed", "superseded"]

Name = Annotated[Line, Field(min_length=1, max_length=100)]
PollSeconds = Annotated[int, Field(ge=0, le=7 * 24 * 3600, description="0 leaves it to the webhook")]
Places = Annotated[
    list[Line], Field(max_length=50, description="Other hosts or folders that submodules may be in")
]
AccessToken = Annotated[Line | None, Field(repr=False, description="For HTTPS: TOKEN or USER:PASSWORD")]
WebhookSecret = Annotated[Line | None, Field(repr=False, description="At least 16 characters")]
Reason = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")]
Seen = Annotated[
    int | None,
    Field(
        ge=0, description="How many decisions the finding had when you read it. With more, yours is refused"
    ),
]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ProjectWrapper(Request):
    """A config with the files beside it, for a repository that has none."""

    files: Annotated[
        dict[str, FileContents],
        AfterValidator(check_files),
        Field(repr=False, description="In base64, by path"),
    ]
    links: Annotated[
        dict[Line, Line],
        Field(max_length=200, description='Paths that lead into the repository, such as {"../lib": "."}'),
    ] = {}


class WrapperSummary(Record):
    #: Changes with any of its files.
    digest: str
    files: list[str]


class NewProject(Request):
    #: An absolute path on the server, or an HTTPS or SSH URL.
    url: Annotated[Line, Field(repr=False)]
    #: Default: the last part of `url`.
    name: Name | None = None
    #: Default: the repository's own.
    branch: Line | None = None
    #: In the repository, or else among the wrapper's files.
    config: Line = DEFAULT_CONFIG
    wrapper: ProjectWrapper | None = None
    poll_seconds: PollSeconds = 300
    #: How many of the commits that exist already are benchmarked.
    depth: Annotated[int, Field(ge=1, le=100_000)] = 50
    submodule_sources: Places = []
    access_token: AccessToken = None
    webhook_secret: WebhookSecret = None


class ProjectChange(Request):
    """What is left out stays. An empty secret is removed."""

    name: Name | None = None
    #: Replaces the project's, and has its history judged again.
    wrapper: ProjectWrapper | None = None
    poll_seconds: PollSeconds | None = None
    submodule_sources: Places | None = None
    access_token: AccessToken = None
    webhook_secret: WebhookSecret = None


class Project(Record):
    id: str
    name: str
    #: Without credentials.
    url: str
    branch: str | None
    config: str
    wrapper: WrapperSummary | None = None
    #: False for the history that `maskbench track` recorded, which the server leaves alone.
    watched: bool
    poll_seconds: int
    submodule_sources: list[str]
    has_access_token: bool
    has_webhook_secret: bool
    #: What the server is doing for it, if anything.
    activity: str | None
    #: Why the last look at the repository failed.
    error: str | None
    synced_at: datetime | None
    commits: int
    open_findings: int
    #: Whether a virtual board gave the numbers of one of its series, which are then modelled.
    virtual_board: bool


class Ref(Record):
    """A branch or tag, as of the last look at the repository."""

    #: Its whole name where the short one could mean something else.
    name: str
    kind: Literal["branch", "tag"]
    sha: str
    #: Whether the project has its commit, so that it can be compared.
    measured: bool


class TrackedCommit(CommitSummary):
    #: Along the first parents, from 0 at the root. Null once a rewrite has dropped it.
    position: int | None
    #: Null where it was measured only as a baseline.
    verdict: Verdict | None
    reason: str | None
    #: Each budget that it loosens, with the old and the new value.
    loosened: list[str]
    job_id: int | None


class CommitPage(Record):
    items: list[TrackedCommit]
    next: str | None


class Decision(Record):
    action: Literal["accepted", "reopened"]
    reason: str | None
    #: The name of the token, if there was one.
    by: str | None
    at: datetime


class SeriesLabels(Record):
    case: str
    #: The case, with whatever tells it from the others of its name in the same reply.
    distinct: str
    conditions: str
    #: Such as "Modelled in the emulator".
    source: str
    #: Whether a virtual board gave its numbers.
    virtual_board: bool


class LabelledComparison(CommitComparison):
    #: In the order of `cases`.
    labels: list[SeriesLabels]


class Finding(Raised):
    labels: SeriesLabels
    id: str
    project: str
    project_name: str
    series: str
    commit: CommitSummary
    state: FindingState
    #: The first later commit at which it was undone.
    fixed_by: str | None
    accepted_reason: str | None
    accepted_by: str | None
    accepted_at: datetime | None
    #: Oldest first. None is ever changed or removed.
    decisions: list[Decision]


class FindingPage(Record):
    items: list[Finding]
    next: str | None


class Acceptance(Request):
    reason: Reason
    seen: Seen = None


class Reopening(Request):
    reason: Reason | None = None
    seen: Seen = None


class Series(Record):
    """With a metric, one series."""

    id: str
    case: Case
    environment: Environment
    labels: SeriesLabels
    #: Whether the newest measured commit is in it.
    current: bool
    #: Of a scheme, those beside the main one.
    operations: list[OperationName] = []


class History(Record):
    """Columns of equal length, oldest first, over the first parents."""

    series: Series
    metric: TrackedMetric
    shas: list[str]
    positions: list[int]
    subjects: list[str]
    #: Seconds since 1970.
    times: list[int]
    statuses: list[Status]
    values: list[int | None]
    #: The commits from which on another maskbench or wrapper measured. A step there is no commit's doing.
    upgrades: list[str]
    #: Of this metric, and those where the case failed or went missing.
    findings: list[Finding]
