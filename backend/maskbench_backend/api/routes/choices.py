"""The highest order that fits given budgets."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from maskbench_backend.api.dependencies import TheService, scoped_router
from maskbench_backend.api.problems import problems
from maskbench_backend.models import Number
from maskbench_backend.services import choices
from maskbench_core.choosing.model import Choice, Question

reading = scoped_router("read", "choose")


class ChoiceQuery(Question):
    job: Annotated[
        list[Number], Field(max_length=200, description="The jobs that were run for it so far")
    ] = []


@reading.get("/choice", responses=problems(404))
def get_choice(service: TheService, query: Annotated[ChoiceQuery, Query()]) -> Choice:
    """While `state` is `needs_runs`, run `next` as a job, and ask again with that job too."""
    return choices.get_choice(service, query, query.job)
