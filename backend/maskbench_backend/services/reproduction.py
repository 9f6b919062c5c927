"""The command line that repeats a run."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from maskbench_backend.models import Run
from maskbench_backend.services import configs
from maskbench_core.model import Record
from maskbench_core.sweeps.benches import bench_of
from maskbench_core.sweeps.config import Bench, Config

_CONFIG_NAME = "run.toml"
#: Any other key of a bench is an option of the same name.
_OPTIONS = {"variants": "variant", "params": "set", "bindings": "bind", "variant_folders": "variant-folder"}
#: The keys that each command has options for. A bench with any other needs a config.
_OF_ELF = {"elf", "call", "shares", "profile", "rng", "seed", "max_cycles"}
_OF_FAMILY = {"family", *_OPTIONS, *_OF_ELF, "toolchain", "flags", "target", "repeats", "synthesis"}
#: Named even at their defaults, which a later release may change.
_ALWAYS = {"profile", "rng"}


class Reproduction(Record):
    #: For a POSIX shell, in the folder that holds the run's files.
    command: str
    #: By name, the config to save beside them, where options cannot say everything.
    files: dict[str, str] = {}


def _options(fields: Mapping[str, Any]) -> Iterator[str]:
    for key, given in fields.items():
        option = "--" + _OPTIONS.get(key, key).replace("_", "-")
        if isinstance(given, dict):
            values = [f"{name}={value}" for name, (value,) in given.items()]
        else:
            values = list(map(str, given if isinstance(given, list) else [given]))
        for value in values:
            yield from [f"{option}={value}"] if value.startswith("-") else [option, value]


def _as_words(bench: Bench) -> list[str] | None:
    """None where no command has the options for it."""
    changed = bench.model_dump(exclude_defaults=True).keys() | (_ALWAYS & bench.model_fields_set)
    if not changed <= (_OF_ELF if bench.elf else _OF_FAMILY | {"leakage" if bench.leakage else "vectors"}):
        return None
    fields = bench.model_dump(include=changed - {"family", "elf", "leakage", "synthesis"})
    if bench.elf:
        path = f"./{bench.elf}" if bench.elf.startswith("-") else bench.elf
        return [
            "elf",
            path,
            *_options(fields | {"shares": [each for each in bench.share_counts if each > 1]}),
        ]
    words = [*(bench.family or ()), *_options(fields), *["--no-synthesis"] * (not bench.synthesis)]
    if not bench.leakage:
        return ["run", *words]
    test = bench.leakage.model_dump(exclude_none=True, exclude={"export"})
    test |= {"models": ",".join(test["models"]), "export": ["traces"] * bench.leakage.export}
    return ["leak", *words, *_options(test)]


def reproduction(run: Run) -> Reproduction:
    """With the toolchain and the board that the run got."""
    spec, result = run.spec, run.result
    bench = bench_of(spec.model_copy(update={"toolchain": (result and result.toolchain) or spec.toolchain}))
    probe = ["--probe", result.board.probe if result and result.board else "ID"] * spec.runs_on.needs_board
    if words := _as_words(bench):
        return Reproduction(command=shlex.join(["maskbench", *words, *probe]))
    return Reproduction(
        command=shlex.join(["maskbench", "run", _CONFIG_NAME, *probe]),
        files={_CONFIG_NAME: configs.render(Config(bench=[bench]))},
    )
