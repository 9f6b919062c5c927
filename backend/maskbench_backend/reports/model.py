"""A figure and a table apart from their file formats, and what may be asked of one."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from maskbench_backend.models import ResultFilter, Text
from maskbench_core.records.metrics import MetricName
from maskbench_core.records.results import Provenance

FigureFormat = Literal["svg", "pdf", "png"]
TableFormat = Literal["markdown", "latex", "csv"]
View = Literal["scaling", "ratio", "overhead", "tradeoff", "components", "trng"]
MEDIA_TYPES = {
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "png": "image/png",
    "markdown": "text/markdown",
    "latex": "application/x-tex",
    "csv": "text/csv",
}
SUFFIXES = {"svg": ".svg", "pdf": ".pdf", "png": ".png", "markdown": ".md", "latex": ".tex", "csv": ".csv"}
MOST_PANELS = 12
MOST_SERIES = 80
MOST_CHARACTERS = 4000

Words = Annotated[str, Field(max_length=MOST_CHARACTERS)]
Coordinate = Annotated[
    float, Field(ge=0, le=1e18, allow_inf_nan=False), AfterValidator(lambda value: round(value, 12))
]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class FigurePoint(_Part):
    x: Coordinate
    y: Coordinate


Places = Annotated[list[FigurePoint], Field(max_length=2000)]


class FigureSeries(_Part):
    label: Words
    #: Picks the colour and the marker.
    slot: Annotated[int, Field(ge=0, le=10_000)]
    #: As SVG's `stroke-dasharray`.
    dash: Annotated[str, Field(pattern=r"^[1-9]\d?( [1-9]\d?)*$", max_length=400)] | None = None
    hollow: bool = False
    marks: Places


class FigureAxis(_Part):
    label: Words
    log: bool = False
    #: Has a tick at each value.
    discrete: bool = False


class FigurePanel(_Part):
    title: Words = ""
    kind: Literal["lines", "points", "stacks"] = "lines"
    x: FigureAxis
    y: FigureAxis
    series: Annotated[list[FigureSeries], Field(max_length=MOST_SERIES)]
    rings: Places = []
    #: Pareto fronts, each drawn as steps through ringed places.
    fronts: Annotated[list[Places], Field(max_length=MOST_SERIES)] = []
    #: The height of a horizontal rule.
    rule: Coordinate | None = None


class _Captioned(_Part):
    title: Words
    #: Where the numbers come from, and what all of them share.
    provenance: Words
    notes: Annotated[list[Words], Field(max_length=40)] = []


class Figure(_Captioned):
    panels: Annotated[list[FigurePanel], Field(min_length=1, max_length=MOST_PANELS)]

    @model_validator(mode="after")
    def _has_one_horizontal_axis(self) -> Self:
        if len({(panel.kind, panel.x) for panel in self.panels}) > 1:
            raise ValueError("all panels must be of one kind, and have the same horizontal axis")
        return self


class TableCell(_Part):
    """A number as a reader sees it, and what a CSV file says of it."""

    text: Words
    value: Annotated[float, Field(allow_inf_nan=False)] | None = None
    provenance: Provenance | None = None
    run_id: int | None = None
    #: The labels of its badges.
    verdict: Words = ""


class TableRow(_Part):
    label: Words
    cells: list[Words | TableCell | None]

    def filled(self, width: int) -> list[TableCell | None]:
        padded = [*self.cells, *[None] * width][:width]
        return [TableCell(text=cell) if isinstance(cell, str) else cell for cell in padded]

    def texts(self, width: int) -> list[str]:
        return [self.label, *((cell and cell.text) or "\u2013" for cell in self.filled(width))]


class TableGroup(_Part):
    title: Words = ""
    rows: list[TableRow]


class Table(_Captioned):
    corner: Words
    columns: Annotated[list[Words], Field(max_length=200)]
    groups: list[TableGroup]


class ReportQuery(ResultFilter):
    """Of every `ok` result of the named jobs or runs, or else the newest of each case and environment."""

    format: Literal["svg", "pdf", "png", "markdown", "latex", "csv"] = "svg"
    view: View = "scaling"
    metric: Annotated[
        MetricName,
        Field(description="Where no result can have `cycles`, it means their main cost, such as `latency`"),
    ] = "cycles"
    x: Annotated[Text, Field(description="`shares`, or a parameter such as `bits`")] = "shares"
    baseline: (
        Annotated[Text, Field(description="For `ratio`: a line's name, or a profile, compiler, flags or rng")]
        | None
    ) = None
    panels: Annotated[Text, Field(description="`auto`, `none`, or what to split by, such as `rng`")] = "auto"
    xscale: Literal["linear", "log"] | None = None
    yscale: Literal["linear", "log"] | None = None
    parts: Annotated[bool, Field(description="For `components`: the innermost, not the outermost")] = False
    published: Annotated[bool, Field(description="Add the papers' figures to `scaling`")] = True
    caption: Annotated[
        bool, Field(description="False leaves title and provenance to the file's metadata")
    ] = True
    label: Annotated[Text, Field(description="Of a LaTeX table. By default it follows the title")] = ""
