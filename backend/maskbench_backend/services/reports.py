"""Figures and tables of stored results."""

from collections import defaultdict

from maskbench_backend.models import Plot, ResultFilter
from maskbench_backend.reports.arrange import rows_for
from maskbench_backend.reports.model import ReportQuery
from maskbench_backend.reports.palette import variant_slots
from maskbench_backend.reports.report import Report
from maskbench_backend.reports.tables import write_table
from maskbench_backend.reports.views import Views
from maskbench_backend.services import papers, plots
from maskbench_backend.services.context import Service
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.errors import BadInputError
from maskbench_core.records.metrics import metrics_on

MOST_RESULTS = 2000
_MOST_REFERENCES = 50_000
#: The filters that do not hide what a view divides by.
_BESIDE_REFERENCES = {
    "ratio": (
        "variant",
        "origin",
        "binding",
        "claim",
        "hardened",
        "profile",
        "toolchain",
        "flag",
        "flags",
        "rng",
    ),
    "overhead": ("shares", "order", "binding", "claim", "hardened"),
}


def _plot(service: Service, query: ReportQuery) -> tuple[Plot, set[int]]:
    """With the references of the view, and the ids of the runs that pass all filters."""
    fields = [query.view] if query.view in ("components", "overhead") else []
    data = plots.plot(service, query, fields, MOST_RESULTS)
    if data["truncated"]:
        raise BadInputError(f"more than {MOST_RESULTS:,} results pass these filters; name a family or a job")
    if not (chosen := {point["run_id"] for point in data["points"]}):
        raise plots.no_results()
    lifted = {name: getattr(ResultFilter(), name) for name in _BESIDE_REFERENCES.get(query.view, ())}
    if (wider := query.model_copy(update=lifted)) != query:
        families = sorted({point["family"] for point in data["points"]})
        data = plots.plot(service, wider.model_copy(update={"family": families}), fields, _MOST_REFERENCES)
    return Plot.model_validate(data), chosen


def report(service: Service, query: ReportQuery) -> Report:
    data, chosen = _plot(service, query)
    published = defaultdict(list)
    for each in papers.comparisons(service, query) if query.published and query.view == "scaling" else ():
        published[each.run_id].append(each.figure)
    given = metrics_on({point.target for point in data.points if point.run_id in chosen})
    if query.metric == "cycles" and given and "cycles" not in given:
        query = query.model_copy(update={"metric": given[0]})
    references = rows_for(query.metric, data)
    shown = data.model_copy(update={"points": [each for each in data.points if each.run_id in chosen]})
    rows, slots = rows_for(query.metric, shown), variant_slots(load_catalogue())
    return Views(query, rows, references, slots, published, data.pending.note).report()


def render(service: Service, query: ReportQuery) -> bytes:
    made = report(service, query)
    if query.format == "markdown" or query.format == "latex" or query.format == "csv":
        return write_table(made.table(), query.format, query.label)
    # matplotlib takes half a second to load, and most servers never draw.
    from maskbench_backend.reports.drawing import write_figure

    return write_figure(made.figure(), query.format, query.caption)
