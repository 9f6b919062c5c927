"""Keeps each run's assessment beside its status, so that summing a job up reads no result."""

from sqlalchemy import Connection, column, or_, select, table

from maskbench_core.analyses.table import ANALYSES
from maskbench_core.records.assessments import Assessment
from maskbench_core.records.results import Result
from maskbench_core.records.specs import RunSpec


def assessment_cell(spec: RunSpec, result: Result) -> str | None:
    assessment = Assessment.of(spec, result)
    return assessment.model_dump_json() if assessment else None


def index_assessments(connection: Connection) -> None:
    """For results from before schema 0012, which hold their verdicts only in their whole record."""
    runs = table("runs", column("id"), column("spec"), column("result"))
    results = table("results", column("run_id"), column("status"), column("assessment"))
    asks_for_one = or_(*(runs.c.spec.contains(f'"{name}":{{', autoescape=True) for name in ANALYSES))
    lacking = select(runs.c.id).join_from(results, runs, runs.c.id == results.c.run_id)
    lacking = lacking.where(results.c.status == "ok", results.c.assessment.is_(None), asks_for_one)
    # One at a time, since a report can be large.
    for run_id in connection.scalars(lacking).all():
        run = connection.execute(select(runs).where(runs.c.id == run_id)).one()
        cell = assessment_cell(RunSpec.model_validate_json(run.spec), Result.model_validate_json(run.result))
        connection.execute(results.update().where(results.c.run_id == run_id).values(assessment=cell))
