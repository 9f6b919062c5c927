"""Packs stored results, with their inputs, into a bundle."""

from collections import defaultdict
from importlib.metadata import version
from pathlib import PurePosixPath

from sqlalchemy import select

from maskbench_backend.models import MAX_PAGE_SIZE, ResultFilter
from maskbench_backend.services import plots, runs
from maskbench_backend.services.context import Service
from maskbench_backend.store import tables
from maskbench_core.errors import BadInputError
from maskbench_core.reading.limits import MAX_RUNS
from maskbench_core.records.results import Result
from maskbench_core.records.specs import RunSpec
from maskbench_core.records.targets import target_named
from maskbench_core.sweeps.bundles import VERSION, Bundle, Part, part_of


def _as_an_image(service: Service, run_id: int, spec: RunSpec, result: Result) -> Part:
    """A bundle runs no build command, so it has the ELF that the command wrote."""
    assert spec.prebuilt
    name = PurePosixPath(spec.prebuilt.file).name
    kept = {each: digest for each, digest in spec.files.items() if each == spec.profile_file}
    plain = spec.model_copy(
        update={"build": None, "files": kept, "prebuilt": spec.prebuilt.model_copy(update={"file": name})}
    )
    elf = runs.get_artifact(service, run_id, "firmware.elf")
    return part_of([(plain, result)], runs.files_of(service, [plain]) | {name: elf})


def make_bundle(service: Service, wanted: ResultFilter) -> Bundle:
    """Of the results that a plot of `wanted` has."""
    points, truncated = plots.points_of(service, wanted, MAX_RUNS)
    if truncated:
        raise BadInputError(f"a bundle holds at most {MAX_RUNS:,} results; name a family or a job")
    if not points:
        raise plots.no_results()
    if not all(target_named(point["target"]).is_exact for point in points):
        raise BadInputError(
            "a board's numbers do not repeat exactly; choose the target emulator", key="target"
        )
    ids = [point["run_id"] for point in points]
    query = select(*tables.runs.c["id", "job_id", "spec", "result"], tables.results.c.fingerprint).join_from(
        tables.runs, tables.results, tables.results.c.run_id == tables.runs.c.id
    )
    # Two jobs may each have a file of one name, so the runs that have files stay with their job.
    by_job: dict[int | None, list[tuple[RunSpec, Result]]] = defaultdict(list)
    fingerprints, built = set(), []
    with service.database.read() as connection:
        for start in range(0, len(ids), MAX_PAGE_SIZE):
            batch = query.where(tables.runs.c.id.in_(ids[start : start + MAX_PAGE_SIZE]))
            for row in connection.execute(batch.order_by(tables.runs.c.id)):
                spec, result = RunSpec.model_validate_json(row.spec), Result.model_validate_json(row.result)
                if spec.build:
                    built.append((row.id, spec, result))
                else:
                    by_job[row.job_id if spec.files else None].append((spec, result))
                fingerprints.add(row.fingerprint)
    parts = [part_of(pairs, runs.files_of(service, [spec for spec, _ in pairs])) for pairs in by_job.values()]
    parts += [_as_an_image(service, *each) for each in built]
    return Bundle(
        format="maskbench-bundle",
        version=VERSION,
        maskbench_version=version("maskbench"),
        fingerprints=sorted(fingerprints - {None}),
        parts=parts,
    )
