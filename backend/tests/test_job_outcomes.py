"""What a job says of its runs' verdicts."""

import gzip
import json

from backend.tests.support import drain, outcome, spec, specs, submit
from maskbench_backend.services import jobs, transfer
from maskbench_backend.store import tables
from maskbench_core.analyses.leakage.options import LeakageConfig

ASKED = LeakageConfig().test()
#: By seed.
FOUND = [{}, {"verdict": "leak"}, {"error": "the call is too long"}, {"verdict": "none_found"}]


def finished(service, *seeds):
    job = submit(service, [spec(seed=seed, leakage=ASKED if seed else None) for seed in seeds], force=True)
    drain(service, lambda run: outcome(run, **FOUND[run.seed]))
    return jobs.get_job(service, job)


def test_a_job_is_good_only_if_every_analysis_passed(service):
    assert [finished(service, 0, seed).tone for seed in range(4)] == ["good", "bad", "warn", "plain"]
    job = finished(service, 0, 3, 2, 1, 1)
    assert (job.status, job.counts.statuses, job.counts.failed) == ("done", {"ok": 5}, 0)
    assert [(each.verdicts["leakage"], each.label, each.runs) for each in job.counts.assessed] == [
        ("leak", "leak", 2),
        (None, "not assessed", 1),
        ("none_found", "none found", 1),
    ]
    nothing_ran = jobs.get_job(service, submit(service, specs(2, unsupported="too many shares")))
    assert (nothing_ran.status, nothing_ran.tone) == ("done", "plain")


def test_the_jobs_of_an_older_export_get_their_verdicts(service, new_service, kind, tmp_path):
    job = finished(service, 0, 1, 2)
    with service.database.write() as connection:
        connection.execute(tables.results.update().values(assessment=None))
    transfer.export_store(service.database, path := tmp_path / "export")
    header, rest = gzip.decompress(path.read_bytes()).split(b"\n", 1)
    path.write_bytes(json.dumps(json.loads(header) | {"revision": "0011"}).encode() + b"\n" + rest)
    transfer.import_store((other := new_service(kind)).database, path)
    assert jobs.get_job(other, job.id).counts.assessed == job.counts.assessed != []
