"""The sweeps that give stored results what a view of them lacks."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select

from maskbench_backend.models import ResultFilter, RunIds
from maskbench_backend.reports.labels import labeller
from maskbench_backend.services import plots, results, runs
from maskbench_backend.services.context import Service
from maskbench_backend.store import tables
from maskbench_core.catalogue.loading import Catalogue, load_catalogue
from maskbench_core.errors import BadInputError
from maskbench_core.model import Record
from maskbench_core.records.results import Result
from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.benches import bench_of
from maskbench_core.sweeps.config import Bench, Config
from maskbench_core.sweeps.expansion import expand
from maskbench_core.sweeps.merging import merged
from maskbench_core.sweeps.sources.table import source_of

_SPEEDS = ("free", "10", "20", "40", "80", "160", "320")
_NAMES = {"unmasked": "Unmasked runs", "speeds": "TRNG speeds"}
_MOST_RUNS = 500


class FollowUpQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    run: RunIds
    add: Annotated[
        Literal["unmasked", "speeds"], Field(description="Runs at one share, or at several TRNG speeds")
    ]


class FollowUp(Record):
    #: Null where none of the runs can be repeated in that way.
    config: Config | None
    #: Why some of them cannot.
    reasons: list[str]


def _bench(spec: RunSpec, files: Mapping[str, bytes], catalogue: Catalogue) -> Bench:
    """Binds only what the run called and its variant would not have."""
    if spec.build:
        raise BadInputError("a build command needs its checkout, which the server does not keep")
    try:
        (run,) = expand(Config(bench=[bench := bench_of(spec)], files=dict(files)), catalogue).runs
    except BadInputError as error:
        key = (error.key or "").partition(".bindings.")[2]
        if key not in spec.bindings:
            raise
        others = {name: variant for name, variant in spec.bindings.items() if name != key}
        return _bench(spec.model_copy(update={"bindings": others}), files, catalogue)
    if run.unsupported:
        raise BadInputError(run.unsupported)
    return bench


def _changed(spec: RunSpec, add: str, files: Mapping[str, bytes], catalogue: Catalogue) -> Bench:
    if add == "unmasked":
        if not source_of(spec).is_compiled:
            raise BadInputError("an ELF has the shares that it was built with")
        return _bench(spec.model_copy(update={"shares": 1, "order": 0}), files, catalogue)
    if spec.runs_on.is_circuit:
        raise BadInputError("a circuit waits for no generator")
    # What can run at one speed can run at all.
    bench = _bench(spec.model_copy(update={"rng": _SPEEDS[-1]}), files, catalogue)
    return bench.model_copy(update={"rng": list(_SPEEDS)})


def follow_up(service: Service, query: FollowUpQuery) -> FollowUp:
    wanted = ResultFilter(run=query.run, status=["ok"])
    if len(wanted.run_ids) > _MOST_RUNS:
        raise BadInputError(f"a sweep follows up at most {_MOST_RUNS} runs; choose fewer", key="run")
    stored = select(*tables.runs.c["job_id", "spec", "result"])
    # Of two versions of a file, which one job cannot hold, the newer counts.
    stored = stored.order_by(tables.runs.c.job_id.desc(), tables.runs.c.id)
    with service.database.read() as connection:
        found = results.matching(wanted, tables.results.c.run_id)
        rows = connection.execute(stored.where(tables.runs.c.id.in_(found))).all()
    if not rows:
        raise plots.no_results()
    benches: list[Bench] = []
    files: dict[str, bytes] = {}
    reasons, catalogue = [], load_catalogue()
    for row in rows:
        spec, result = RunSpec.model_validate_json(row.spec), Result.model_validate_json(row.result)
        try:
            own = {} if spec.build else runs.files_of(service, [spec])
            if clash := next((name for name in own if files.get(name, own[name]) != own[name]), None):
                raise BadInputError(
                    f"job {row.job_id} has an older {clash}, so show that job alone to get a sweep of it"
                )
            as_it_ran = {"toolchain": result.toolchain, "bindings": labeller().departures(spec)}
            benches.append(
                _changed(spec.unanalysed().model_copy(update=as_it_ran), query.add, own, catalogue)
            )
            files |= own
        except BadInputError as error:
            reasons.append(f"{spec.variant}: {error.message}")
    config = Config(name=_NAMES[query.add], bench=merged(benches), files=files) if benches else None
    return FollowUp(config=config, reasons=list(dict.fromkeys(reasons)))
