"""Figures and tables of stored results."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from maskbench_backend.errors import NotFoundError
from maskbench_backend.models import Plot, ResultFilter
from maskbench_backend.reports.arrange import rows_for
from maskbench_backend.reports.dimensions import dimensions_of
from maskbench_backend.reports.labels import labeller
from maskbench_backend.reports.model import ReportQuery
from maskbench_backend.reports.palette import variant_slots
from maskbench_backend.reports.tables import write_table
from maskbench_backend.reports.views import Report, Views
from maskbench_backend.services import papers, results
from maskbench_backend.services.context import Service
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.errors import BadInputError
from maskbench_core.records.metrics import metrics_on

MOST_RESULTS = 2000


def no_results() -> NotFoundError:
    return NotFoundError("no stored ok result passes these filters; `maskbench run` makes some")


def plot(service: Service, wanted: ResultFilter, fields: Sequence[str], limit: int) -> dict[str, Any]:
    """A `Plot` as plain data."""
    data = results.plot_data(service, wanted, fields, limit, labeller().read_setup)
    points = data["points"]
    # Two profiles of one name, such as a file before and after an edit, are two chips.
    versions = Counter(name for name, _ in {(each["profile"], each["profile_hash"]) for each in points})
    for point in (each for each in points if versions[each["profile"]] > 1):
        at = point["labels"].at | {"profile": f"{point['profile']} #{(point['profile_hash'] or '')[:6]}"}
        point["labels"] = point["labels"].model_copy(update={"at": at})
    return data | {"dimensions": dimensions_of([point["labels"].at for point in points])}


def report(service: Service, query: ReportQuery) -> Report:
    fields = [query.view] if query.view in ("components", "overhead") else []
    data = Plot.model_validate(plot(service, query, fields, MOST_RESULTS))
    if data.truncated:
        raise BadInputError(f"more than {MOST_RESULTS:,} results pass these filters; name a family or a job")
    if not data.points:
        raise no_results()
    published = defaultdict(list)
    for each in papers.comparisons(service, query) if query.published and query.view == "scaling" else ():
        published[each.run_id].append(each.figure)
    given = metrics_on({point.target for point in data.points})
    if query.metric == "cycles" and given and "cycles" not in given:
        query = query.model_copy(update={"metric": given[0]})
    return Views(query, rows_for(query.metric, data), variant_slots(load_catalogue()), published).report()


def render(service: Service, query: ReportQuery) -> bytes:
    made = report(service, query)
    if query.format == "markdown" or query.format == "latex":
        return write_table(made.table(), query.format)
    # matplotlib takes half a second to load, and most servers never draw.
    from maskbench_backend.reports.drawing import write_figure

    return write_figure(made.figure(), query.format, query.caption)
