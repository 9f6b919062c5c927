"""The key of the sources of code that take macros from their bench."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from maskbench_core.errors import BadInputError
from maskbench_core.model import Document
from maskbench_core.reading import values
from maskbench_core.reading.fields import Scalar, identifier, table_of
from maskbench_core.reading.limits import MAX_NAME_LENGTH

_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_INNERMOST_BRACKETS = re.compile(r"[(\[{][^()\[\]{}]*[)\]}]")


def _c_value(value: Any) -> str:
    text = str(int(value) if isinstance(value, bool) else value)
    if not isinstance(value, Scalar) or not text.isprintable() or len(text) > MAX_NAME_LENGTH:
        raise ValueError(f"must be a number or one line of at most {MAX_NAME_LENGTH} characters")
    return text


def _c_values(value: Any) -> str | list[str]:
    if not isinstance(value, list):
        return _c_value(value)
    # Repeats stay, since only a list of one vouches for its value.
    return values.not_empty([_c_value(each) for each in values.as_list(value)])


def _may_mean_several(value: str) -> bool:
    """Whether another key would read it as a range or a list. C compiles `4-8` and `4,8` without a word."""
    bare, found = _QUOTED.sub("_", value.strip().removeprefix("[").removesuffix("]")), 1
    while found:
        bare, found = _INNERMOST_BRACKETS.subn("_", bare)
    is_a_list = re.fullmatch(r"(\w+\s*;\s*)+\w+|[^\s=]+(\s+\w+=[^\s=]+)+", bare)
    return "," in bare or bool(is_a_list) or values.is_rising_range(bare)


def as_typed(defines: Mapping[str, str]) -> dict[str, str | list[str]]:
    """A run's defines, as the bench that has these values alone."""
    return {name: [value] if _may_mean_several(value) else value for name, value in defines.items()}


class DefineKeys(Document):
    #: A list is swept, and a text is one value for the compiler.
    defines: Annotated[dict[str, str | list[str]], table_of(identifier, _c_values)] = {}

    def define_axes(self) -> dict[str, list[str]]:
        return {name: values.unique(values.as_list(given)) for name, given in self.defines.items()}

    def check_defines(self) -> None:
        """Only when runs are made, so that the config of a stored job opens whatever it has."""
        for name, axis in self.define_axes().items():
            if name == "NSHARES" and len(axis) > 1:
                raise BadInputError("follows `shares`, so sweep that instead", key=f"defines.{name}")
            doubtful = next(filter(_may_mean_several, axis), None)
            if doubtful and self.defines[name] != [doubtful]:
                raise BadInputError(
                    f"{doubtful!r} may mean several values or one C expression. To sweep, give the define "
                    f"once for each value, as in {name}=4, {name}=8, or a list in a config, as in "
                    f"{name} = [4, 8]. For one value, put "
                    f"it in parentheses, or in a config alone in a list: {name} = [{doubtful!r}]",
                    key=f"defines.{name}",
                )
