"""Remembers what an image did, so that a commit which leaves it unchanged does not run it again."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from maskbench_core.analyses.profiling import PROFILE_ARTIFACT, SIZES_ARTIFACT
from maskbench_core.model import Record
from maskbench_core.records.results import Metrics
from maskbench_core.records.specs import RunSpec
from maskbench_worker import cache, installation
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image
from maskbench_worker.image.function_sizes import function_sizes
from maskbench_worker.subject import Subject

NOT_RUN_AGAIN = "this image had been run before, and was not run again"

Fields = dict[str, Any]


class _Memo(Record):
    metrics: Metrics = Metrics()
    profile: bytes | None = None
    #: Other failures name source lines, which move without changing the image, so they are not kept.
    wrong_output: str | None = None


def _key(spec: RunSpec, subject: Subject, image: Image, facts: Fields, fingerprint: str) -> str:
    """All that decides a measurement. The sources do so only through the image."""
    parts = [
        spec.model_dump(mode="json", exclude={"files": True, "own_code": {"sources", "includes", "defines"}}),
        [spec.files.get(name or "") for name in (spec.profile_file, spec.vectors)],
        [(each.address, each.size, each.load_address) for each in image.segments],
        sorted((each.name, each.address, each.size) for each in image.all_symbols if each.address),
        [image.digest, subject.components, subject.plan.interfaces, facts, fingerprint],
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:40]


def run_once(
    spec: RunSpec,
    subject: Subject,
    image: Image,
    facts: Fields,
    artifacts: dict[str, bytes],
    measure: Callable[[], Fields],
) -> Fields:
    """The metrics, as from `measure`. Adds to `facts` and `artifacts`. A board is always run."""
    artifacts[SIZES_ARTIFACT] = function_sizes(image).model_dump_json().encode()
    if spec.target == "board":
        return measure()
    loaded = installation.current()
    entry = cache.Entry("images", _key(spec, subject, image, facts, loaded.fingerprint))
    with cache.turn(entry.path):
        if stored := entry.read():
            memo = _Memo.model_validate_json(stored[0])
            facts["notes"] = [*facts.get("notes", []), NOT_RUN_AGAIN]
        else:
            try:
                memo = _Memo(metrics=Metrics(**measure()), profile=artifacts.get(PROFILE_ARTIFACT))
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
    return dict(memo.metrics)
