"""Figures and tables of stored results."""

from collections import defaultdict

from maskbench_backend.errors import NotFoundError
from maskbench_backend.models import Point
from maskbench_backend.reports.arrange import points_for, to_rows
from maskbench_backend.reports.model import ReportQuery
from maskbench_backend.reports.palette import variant_slots
from maskbench_backend.reports.tables import write_table
from maskbench_backend.reports.views import Report, Views
from maskbench_backend.services import papers, results
from maskbench_backend.services.context import Service
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.errors import BadInputError

MOST_RESULTS = 2000


def no_results() -> NotFoundError:
    return NotFoundError("no stored ok result passes these filters; `maskbench run` makes some")


def report(service: Service, query: ReportQuery) -> Report:
    fields = [query.view] if query.view in ("components", "overhead") else []
    data = results.plot_data(service, query, fields, MOST_RESULTS)
    if data["truncated"]:
        raise BadInputError(f"more than {MOST_RESULTS:,} results pass these filters; name a family or a job")
    if not data["points"]:
        raise no_results()
    published = defaultdict(list)
    for each in papers.comparisons(service, query) if query.published and query.view == "scaling" else ():
        published[each.run_id].append(each.figure)
    catalogue = load_catalogue()
    points = [Point.model_validate(point) for point in data["points"]]
    if query.metric == "cycles" and all(point.target == "rtl" for point in points):
        query = query.model_copy(update={"metric": "latency"})
    rows = to_rows(points_for(query.metric, points), catalogue)
    return Views(query, rows, variant_slots(catalogue), published).report()


def render(service: Service, query: ReportQuery) -> bytes:
    made = report(service, query)
    if query.format == "markdown" or query.format == "latex":
        return write_table(made.table(), query.format)
    # matplotlib takes half a second to load, and most servers never draw.
    from maskbench_backend.reports.drawing import write_figure

    return write_figure(made.figure(), query.format, query.caption)
