"""Answers a question about budgets from the jobs that were run for it."""

from collections.abc import Sequence

from maskbench_backend.models import ResultFilter
from maskbench_backend.services import jobs, results
from maskbench_backend.services.context import Service
from maskbench_core.choosing.evidence import Finished
from maskbench_core.choosing.model import Choice, Question
from maskbench_core.choosing.search import choose


def get_choice(service: Service, question: Question, job_ids: Sequence[int]) -> Choice:
    for job_id in job_ids:
        jobs.get_job(service, job_id)
    batches = results.result_batches(service, ResultFilter(job=list(job_ids))) if job_ids else ()
    return choose(question, (Finished(each.run_id, each, each.reused) for batch in batches for each in batch))
