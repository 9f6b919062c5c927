"""The values that results have in each dimension. A dimension is anything that can change a number."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

from maskbench_backend.models import Dimension, DimensionValue
from maskbench_core.records.targets import target_named

PARAM = "param."
SUBJECT = ("variant", "origin", "bindings")
#: A value of one of these may be the baseline of a ratio, as a subject may.
COMPARABLE = ("profile", "toolchain", "flags", "rng", "model")
_LEADING = ("family", "variant", "origin", "shares")
_TRAILING = (
    *("bindings", "profile", "rng", "toolchain", "flags"),
    *("target", "provenance", "model", "workload", "seed"),
)
#: Their values speak for themselves.
_UNNAMED = ("family", *SUBJECT, "profile", "toolchain", "flags", "target", "provenance")


def natural(text: str) -> tuple[list[tuple[int, str]], str]:
    """A sort key under which `bits = 8` comes before `bits = 16`."""
    return [(int(digits or -1), letters) for digits, letters in re.findall(r"(\d{1,18})|(\D+)", text)], text


def phrase(dimension: str, at: Mapping[str, str]) -> str:
    value = at.get(dimension, "")
    if not value or dimension in _UNNAMED:
        return value
    if dimension == "shares":
        return "1 share (unmasked)" if value == "1" else f"{value} shares (order {int(value) - 1})"
    if dimension == "rng" and value[0].isdigit():
        return f"rng {value} cycles/word"
    if dimension.startswith(PARAM):
        return f"{dimension.removeprefix(PARAM)} = {value}"
    if dimension == "model":
        return f"{target_named(at['target']).model} {value}"
    return f"{dimension} {value}"


def _position(dimension: str, value: str) -> float | None:
    if (dimension, value) == ("rng", "free"):
        return 0
    return float(value) if re.fullmatch(r"\d{1,18}(\.\d+)?", value) else None


def dimensions_of(places: Sequence[Mapping[str, str]]) -> list[Dimension]:
    """From each result's `Labels.at`."""
    counts = Counter(chain.from_iterable(at.items() for at in places))
    params = sorted({name for name, _ in counts if name.startswith(PARAM)})
    models = {at.get("model"): at for at in places}
    dimensions = []
    for name in (*_LEADING, *params, *_TRAILING):
        own = {text: count for (of, text), count in counts.items() if of == name}
        texts = [*own, *[""] * (sum(own.values()) < len(places))]
        examples = {text: {**models.get(text, {}), name: text} for text in texts}
        # A circuit's fresh masks need a name only beside zero masks.
        blank = "rng free" if name == "rng" and "zero" in examples else ""
        values = [
            DimensionValue(
                text=text, phrase=phrase(name, examples[text]) or blank, position=_position(name, text)
            )
            for text in sorted(examples, key=natural)
        ]
        dimensions.append(Dimension(name=name, values=values))
    return dimensions
