"""What the services return and the API sends. Needs neither the database layer nor FastAPI."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from maskbench_core.analyses.leakage.badges import Badge
from maskbench_core.analyses.proof.badges import ProofBadge
from maskbench_core.analyses.protocol import Tone
from maskbench_core.analyses.table import BADGE_FIELDS
from maskbench_core.chips.boards import BoardStatus
from maskbench_core.extensions import extended
from maskbench_core.model import Record
from maskbench_core.reading import values
from maskbench_core.records.assessments import Assessment
from maskbench_core.records.messages import Offer
from maskbench_core.records.metrics import METRICS
from maskbench_core.records.results import Provenance, Result, Status
from maskbench_core.records.specs import RunAxes, RunSpec

JobStatus = Literal["queued", "running", "done", "failed", "cancelled"]
RunState = Literal["queued", "running", "finished"]
Scope = Literal["read", "submit", "worker", "admin"]

MAX_PRIORITY = 100
PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000


class Problem(Record):
    """The body of every error."""

    message: str
    #: The config key, query parameter or header at fault, such as `bench[1].shares`.
    field: str | None = None


class Waiting(Record):
    """Queued runs that no live worker can serve."""

    runs: int
    reason: str


class AssessedRuns(Assessment):
    runs: int


class JobCounts(Record):
    total: int
    queued: int
    running: int
    finished: int
    #: Finished runs whose status is a finding.
    failed: int
    #: Finished runs that took an earlier result.
    reused: int
    #: Finished runs by status.
    statuses: dict[Status, int]
    #: The `ok` runs that asked for an analysis, by what it found, the gravest first.
    assessed: list[AssessedRuns]


class Job(Record):
    id: int
    name: str
    #: `failed` means that every run has ended, and at least one with a status that is a finding.
    status: JobStatus
    #: Of its statuses and verdicts so far. `good` only once it is done and every analysis has wholly passed.
    tone: Tone
    priority: int
    counts: JobCounts
    waiting: list[Waiting]
    warnings: list[str]
    #: A hash of the code and firmware that it was submitted with.
    fingerprint: str
    #: The name of the token that submitted it.
    submitted_by: str | None
    #: The worker whose board takes all its runs on a board, or null where any may.
    board: str | None
    created_at: datetime
    finished_at: datetime | None

    @property
    def has_ended(self) -> bool:
        return self.status not in ("queued", "running")


class JobPage(Record):
    items: list[Job]
    #: The `cursor` of the next page, or null on the last.
    next: str | None


@extended(**BADGE_FIELDS)
class StoredResult(Result):
    """A result with its place in the store."""

    # Keeps the fields of results that a later release wrote.
    model_config = ConfigDict(extra="allow", json_schema_extra={"additionalProperties": False})

    run_id: int
    job_id: int
    finished_at: datetime
    #: True where the run was not executed, because an identical one had been.
    reused: bool
    reused_from: int | None
    #: Of the code and firmware that produced it.
    fingerprint: str | None
    #: What leakage tests of the same image found, in this run or another.
    badge: Badge | None = None
    #: What proofs of the same image say of its claim.
    proof_badge: ProofBadge | None = None


class Labels(Record):
    """What a run is called, in figures and tables alike."""

    #: The variant, with its origin and the bindings that depart from its own.
    subject: str
    #: Where its numbers come from, such as "Modelled in the emulator". Empty until it has a result.
    source: str
    #: What must be said beside its numbers, each with its reason if there is one.
    caveats: dict[str, str | None]
    #: Its value in each dimension that it has one in. `bindings` has only those that depart.
    at: dict[str, str]
    #: Of the user's own code: its files and defines, and the start of its digest.
    code: str = ""
    #: In a plot, the results that it stands in place of.
    note: str = ""


class ResultPage(Record):
    items: list[StoredResult]
    next: str | None


class Artifact(Record):
    name: str
    size: int
    sha256: str


class Run(Record):
    id: int
    job_id: int
    state: RunState
    spec: RunSpec
    result: StoredResult | None
    labels: Labels
    #: Why no live worker can serve it, while it is queued.
    waiting: str | None
    attempts: int
    worker: str | None
    started_at: datetime | None
    artifacts: list[Artifact]


class RunPage(Record):
    items: list[Run]
    next: str | None


class Preview(Record):
    name: str
    count: int
    unsupported_count: int
    unclaimed_count: int
    #: The first `limit` runs, supported or not.
    runs: list[RunSpec]
    #: The first `limit` unsupported ones.
    unsupported: list[RunSpec]
    #: The first `limit` supported ones that have no security claim.
    unclaimed: list[RunSpec]
    waiting: list[Waiting]


class UsersCode(Record):
    """Tells a user's code from other code of the same family and variant."""

    #: Its files or folders, defines and arguments.
    names: tuple[str, ...]
    #: Of the contents of its files.
    digest: str


class Setup(RunAxes):
    """What the results of one case in one environment share. A run without a result has only the axes."""

    provenance: Provenance | None = None
    toolchain_version: str | None = None
    model_version: str | None = None
    profile_hash: str | None = None
    validated: bool | None = None
    code: UsersCode | None = None
    profile_file: str | None = None


@extended(**dict.fromkeys(METRICS, int), **BADGE_FIELDS)
class Point(Setup):
    """An `ok` result, reduced to what a plot needs."""

    run_id: int
    job_id: int
    provenance: Provenance
    labels: Labels
    cycles: int | None
    badge: Badge | None
    proof_badge: ProofBadge | None
    #: The fields of the result that `field` asked for.
    extra: dict[str, Any]


class DimensionValue(Record):
    #: As in `Labels.at`, or empty for the points that have none.
    text: str
    #: As a caption or a legend says it.
    phrase: str
    #: Its place along an axis.
    position: float | None


class Dimension(Record):
    name: str
    #: Those that the points have, in the order in which they show.
    values: list[DimensionValue]


class PendingJob(Record):
    id: int
    name: str
    #: Its runs of the families asked for that have no result yet.
    runs: int


class Pending(Record):
    """What is yet to arrive. It changes whenever there may be new results."""

    jobs: list[PendingJob]
    #: What a figure that is drawn meanwhile must say.
    note: str
    newest_job: int | None


class Plot(Record):
    points: list[Point]
    dimensions: list[Dimension]
    #: Whether more than `limit` points matched.
    truncated: bool
    pending: Pending


class Facets(Record):
    """The values that stored results have, under the names of the filters."""

    values: dict[str, list[bool | int | str]]
    #: Those that some results have no value of, such as `claim` or `binding.and`.
    optional: list[str]


Text = Annotated[str, Field(max_length=300, pattern=r"^[^\x00]*$")]
Pair = Annotated[str, Field(max_length=300, pattern=r"^[^\x00=]+=[^\x00]+$")]
PairOrName = Annotated[str, Field(max_length=300, pattern=r"^[^\x00=]+=[^\x00]*$")]
Number = Annotated[int, Field(ge=0, lt=1 << 63)]
_FEW = Field(max_length=200)
RunIds = Annotated[
    str, Field(max_length=20_000), AfterValidator(lambda typed: values.compact(values.ids(typed)))
]


def _rngs(typed: list[str]) -> list[str]:
    """As results spell them, so that `53.250` matches and `53,25` is not silently taken for a name."""
    return [rng for each in typed for rng in (values.rngs(each) if each else [each])]


class ResultFilter(BaseModel):
    """Values of one key are alternatives, and every key must match."""

    model_config = ConfigDict(extra="forbid")

    job: Annotated[list[Number], _FEW] = []
    run: Annotated[RunIds | None, Field(description="Ids and ranges of them, such as `3-8,12`")] = None
    until: Annotated[Number, Field(description="Leaves out the runs after this one")] | None = None
    status: Annotated[list[Status], _FEW] = []
    family: Annotated[list[Text], _FEW] = []
    variant: Annotated[list[Text], _FEW] = []
    origin: Annotated[list[Text], _FEW] = []
    shares: Annotated[list[Number], _FEW] = []
    order: Annotated[list[Number], _FEW] = []
    param: Annotated[list[PairOrName], _FEW, Field(description="Such as `bits=16`, or `bits=` for none")] = []
    binding: Annotated[
        list[PairOrName], _FEW, Field(description="Such as `and=pini1`, or `and=` for none")
    ] = []
    flag: Annotated[list[Text], _FEW, Field(description="Such as `-O2`")] = []
    flags: Annotated[list[Text], _FEW, Field(description="All of a run's flags, such as `-O2 -flto`")] = []
    workload: Annotated[list[Number], _FEW] = []
    profile: Annotated[list[Text], _FEW] = []
    rng: Annotated[list[Text], _FEW, AfterValidator(_rngs)] = []
    target: Annotated[list[Text], _FEW] = []
    toolchain: Annotated[list[Text], _FEW] = []
    toolchain_version: Annotated[list[Text], _FEW] = []
    model_version: Annotated[list[Text], _FEW] = []
    provenance: Annotated[list[Provenance], _FEW] = []
    seed: Annotated[list[Number], _FEW] = []
    claim: Annotated[list[Text], _FEW] = []
    hardened: bool | None = None

    @property
    def run_ids(self) -> list[int]:
        return values.ids(self.run) if self.run else []


class Worker(Record):
    id: str
    name: str
    slots: int
    offer: Offer
    uses_broker: bool
    #: Why it cannot get work, although it reaches the server.
    trouble: str | None = None
    #: Of a worker that runs on one board.
    board: BoardStatus | None = None
    alive: bool
    #: Whether its code and firmware are those that new jobs get.
    current: bool
    #: The ids of the runs that it holds.
    running: list[int]
    last_seen: datetime


class Board(BoardStatus):
    #: Its worker's, so new for each start of that.
    id: str
    worker: str
    #: Whether a self-test was asked for that `last_check` does not answer yet.
    checking: bool
    #: False once its worker has fallen silent. The rest is then as it last reported.
    alive: bool
    #: The ids of the runs that it holds.
    running: list[int]
    last_seen: datetime


class Token(Record):
    name: str
    scopes: list[Scope]
    created_at: datetime
    revoked_at: datetime | None


class Session(Record):
    """Who a request is from."""

    #: The token's name, or null for a caller who needs none.
    name: str | None
    scopes: list[Scope]
    token_required: bool


class Health(Record):
    #: `degraded` means that the server answers, and has `problems`.
    status: Literal["ok", "degraded"]
    problems: list[str] = []
    version: str
    token_required: bool


class Pruned(Record):
    artifacts: int
    #: As stored. A file that a newer run shares stays.
    freed_bytes: int
