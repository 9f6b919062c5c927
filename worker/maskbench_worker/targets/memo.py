"""Remembers what an image did, so that a commit which leaves it unchanged does not run it again."""

import hashlib
import json
from collections.abc import Callable

from maskbench_core.analyses.profiling import PROFILE_ARTIFACT, SIZES_ARTIFACT
from maskbench_core.model import Record
from maskbench_core.records.metrics import Metrics
from maskbench_worker import cache, installation
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.function_sizes import function_sizes
from maskbench_worker.run import Run
from maskbench_worker.subjects.subject import Built

NOT_RUN_AGAIN = "this image had been run before, and was not run again"


class _Memo(Record):
    metrics: Metrics = Metrics()
    profile: bytes | None = None
    notes: list[str] = []
    #: Other failures name source lines, which move without changing the image, so they are not kept.
    wrong_output: str | None = None


def _key(run: Run, built: Built, fingerprint: str) -> str:
    """All that decides a measurement. The sources do so only through the image."""
    spec, subject, image = run.spec, built.subject, built.image
    parts = [
        spec.model_dump(mode="json", exclude={"files": True, "own_code": {"sources", "includes", "defines"}}),
        [spec.files.get(name or "") for name in (spec.profile_file, spec.vectors)],
        [(each.address, each.size, each.load_address) for each in image.segments],
        sorted((each.name, each.address, each.size) for each in image.all_symbols if each.address),
        [
            image.digest,
            subject.components,
            subject.plan.interfaces,
            run.toolchain,
            dict(run.conditions),
            fingerprint,
        ],
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:40]


def run_once(run: Run, built: Built, measure: Callable[[], Metrics]) -> Metrics:
    """A board is always run."""
    artifacts = run.artifacts
    artifacts[SIZES_ARTIFACT] = function_sizes(built.image).model_dump_json().encode()
    if not run.spec.runs_on.is_exact:
        return measure()
    loaded = installation.current()
    entry = cache.Entry("images", _key(run, built, loaded.fingerprint))
    with cache.turn(entry.path):
        if stored := entry.read():
            memo = _Memo.model_validate_json(stored[0])
            run.note(*memo.notes, NOT_RUN_AGAIN)
        else:
            try:
                earlier, metrics = len(run.notes), measure()
                memo = _Memo(
                    metrics=metrics, profile=artifacts.get(PROFILE_ARTIFACT), notes=run.notes[earlier:]
                )
            except RunFailedError as failure:
                if failure.status != "wrong_output":
                    raise
                memo = _Memo(wrong_output=failure.message)
            if loaded.is_intact():
                entry.write([memo.model_dump_json().encode()])
    if memo.wrong_output is not None:
        raise RunFailedError("wrong_output", memo.wrong_output)
    if memo.profile:
        artifacts[PROFILE_ARTIFACT] = memo.profile
    return memo.metrics
