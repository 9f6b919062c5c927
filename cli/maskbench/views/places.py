"""The instructions that an analysis names."""

from maskbench_core.analyses.leakage.report import Place


def source_of(place: Place) -> str:
    return f"{place.file}:{place.line}" if place.file else ""


def brief(place: Place, beside: Place) -> str:
    """Without what it has in common with the other."""
    elsewhere = "" if place.function == beside.function else f" in {place.function}"
    line = f":{place.line}" if place.file == beside.file else f" {source_of(place)}"
    return f"{place.address:08x}{line if place.file else ''} {place.text}{elsewhere}"
