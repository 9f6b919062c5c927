"""The compiler flags that users may choose: none of them reads, writes or runs anything."""

import re

from maskbench_core.errors import unknown

OPTIMISATION_LEVELS = ("O0", "O1", "O2", "O3", "Os", "Oz", "Og")
DEFAULT_OPTIMISATION = "O2"
#: Link-time optimisation.
LTO = "-flto"

_SWITCHES = (
    "builtin",
    "inline",
    "inline-functions",
    "jump-tables",
    "optimize-sibling-calls",
    "peel-loops",
    "schedule-insns",
    "schedule-insns2",
    "strict-aliasing",
    "tree-vectorize",
    "unroll-loops",
    "wrapv",
)
_LISTED = frozenset(
    [f"-f{negation}{switch}" for switch in _SWITCHES for negation in ("", "no-")]
    + [f"-std={dialect}{year}" for dialect in ("c", "gnu") for year in (99, 11, 17)]
    + ["-Wall", "-Wextra", "-Werror", "-mno-unaligned-access", "-munaligned-access", LTO]
)
_ALIGNMENT = re.compile(r"-falign-(functions|loops)=(2|4|8|16|32)")


def optimisation_level(typed: str) -> str:
    """`-o3`, `O3` and `3` all give `O3`."""
    level = "O" + typed.lower().lstrip("-").removeprefix("o")
    if level not in OPTIMISATION_LEVELS:
        raise ValueError(unknown("optimisation level", typed, OPTIMISATION_LEVELS))
    return level


def check_flag(flag: str) -> str:
    if flag in _LISTED or _ALIGNMENT.fullmatch(flag) or (flag[:1] == "-" and flag[1:] in OPTIMISATION_LEVELS):
        return flag
    raise ValueError(unknown("or disallowed compiler flag", flag, _LISTED))
