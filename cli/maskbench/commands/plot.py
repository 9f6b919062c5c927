"""`maskbench plot`."""

from pathlib import Path

from maskbench.options import with_option_groups
from maskbench.queries import Filters, ReportOptions, read_format, render_report, write_output


@with_option_groups()
def command(options: ReportOptions, filters: Filters) -> None:
    format = read_format(options.format, options.output, "svg", "pdf", "png")
    write_output(options.output or Path(f"plot.{format}"), render_report(options, filters, format))
