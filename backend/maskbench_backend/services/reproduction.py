"""The command line that repeats a run, and the files that it needs."""

import shlex
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from maskbench_backend.models import Run
from maskbench_backend.services import configs, runs
from maskbench_backend.services.archives import zipped
from maskbench_backend.services.context import Service
from maskbench_core.model import Record
from maskbench_core.reading.attachments import is_plain_name
from maskbench_core.sweeps.benches import bench_of
from maskbench_core.sweeps.config import Bench, Config
from maskbench_core.sweeps.option_names import option_of

#: The keys that each command has options for. A bench with any other needs a config.
_OF_ELF = {"elf", "call", "shares", "profile", "rng", "seed", "max_cycles"}
_OF_CASE = {"family", "variants", "params", "bindings", "variant_folders"}
_OF_FAMILY = {*_OF_CASE, *_OF_ELF, "toolchain", "flags", "target", "repeats", "synthesis"}
#: Named even at their defaults, which a later release may change.
_ALWAYS = {"profile", "rng"}


class Reproduction(Record):
    #: For a POSIX shell, in the folder that holds the run's files.
    command: str
    #: By name, the config to save beside them, where options cannot say everything.
    files: dict[str, str] = {}
    #: The names that it needs the user's files under, which may not be their paths on the user's disk.
    inputs: list[str] = []


def _options(fields: Mapping[str, Any]) -> Iterator[str]:
    for key, given in fields.items():
        option = option_of(key)
        if isinstance(given, dict):
            values = [f"{name}={value}" for name, (value,) in given.items()]
        else:
            values = list(map(str, given if isinstance(given, list) else [given]))
        for value in values:
            yield from [f"{option}={value}"] if value.startswith("-") else [option, value]


def _as_words(bench: Bench) -> list[str] | None:
    """None where no command has the options for it."""
    changed = bench.model_dump(exclude_defaults=True).keys() | (_ALWAYS & bench.model_fields_set)
    # Each command runs one analysis, and only `run` takes vectors.
    extra = "leakage" if bench.leakage else "verify" if bench.verify else "vectors"
    if not changed <= (_OF_ELF if bench.elf else _OF_FAMILY | {extra}):
        return None
    fields = bench.model_dump(include=changed - {"family", "elf", "leakage", "verify", "synthesis"})
    if bench.elf:
        path = f"./{bench.elf}" if bench.elf.startswith("-") else bench.elf
        return [
            "elf",
            path,
            *_options(fields | {"shares": [each for each in bench.share_counts if each > 1]}),
        ]
    words = [*(bench.family or ()), *_options(fields), *["--no-synthesis"] * (not bench.synthesis)]
    if bench.verify:
        proof = bench.verify.model_dump(exclude_none=True) | {"models": ",".join(bench.verify.models)}
        return ["verify", *words, *_options(proof)]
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
    # The archives in which a checkout travels have no names of the user's.
    inputs = sorted(filter(is_plain_name, spec.files))
    if words := _as_words(bench):
        return Reproduction(command=shlex.join(["maskbench", *words, *probe]), inputs=inputs)
    names = (f"run-{number}.toml" if number > 1 else "run.toml" for number in count(1))
    name = next(each for each in names if each not in inputs)
    return Reproduction(
        command=shlex.join(["maskbench", "run", name, *probe]),
        files={name: configs.render(Config(bench=[bench]))},
        inputs=inputs,
    )


def archive(service: Service, run: Run) -> tuple[str, bytes]:
    """The name of the folder in which the command works, and that folder zipped."""
    needed, folder = reproduction(run), f"run-{run.id}"
    files = {name: runs.get_input(service, run.spec.files[name]) for name in needed.inputs}
    return folder, zipped(folder, files | {name: text.encode() for name, text in needed.files.items()})
