"""Reads a config together with the files that it names."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from maskbench_core.errors import BadInputError, blaming
from maskbench_core.reading.attachments import is_path
from maskbench_core.reading.limits import MAX_CONFIG_BYTES
from maskbench_core.reading.text import read_file
from maskbench_core.reading.trees import ListedTree, SentTree
from maskbench_core.sweeps.config import Bench, Config, read_config
from maskbench_core.sweeps.gathering import Gathering
from maskbench_core.sweeps.places import Enclosed, OnDisk, Workspace


def load_config(path: Path) -> Config:
    """From a TOML file, together with the files that it names."""
    config = read_config(read_file(path, MAX_CONFIG_BYTES), str(path))
    return attach_files(config.model_copy(update={"name": config.name or path.stem}), path.parent)


def attach_files(config: Config, folder: Path) -> Config:
    return attach(config, OnDisk(folder))


def attach(config: Config, workspace: Workspace) -> Config:
    """With every file that its benches need, and with their keys in terms of those files' names."""
    gathering, keys = Gathering(workspace), []
    for number, bench in enumerate(config.bench, 1):
        with _blaming_bench(number, config):
            keys.append(_gather(bench, gathering))
    with blaming("bench", config.source):
        names = gathering.named(config.files)
    sent = SentTree(names.files)

    def renamed(named: Mapping[str, Any]) -> dict[str, Any]:
        values = {
            key: names.of_all(value, sent) if isinstance(value, list) else value and names.of(value)
            for key, value in named.items()
        }
        return {key: value for key, value in values.items() if value}

    benches = [bench.model_copy(update=renamed(each)) for bench, each in zip(config.bench, keys, strict=True)]
    attached = config.model_copy(update={"bench": benches, "files": names.files})
    for number, bench in enumerate(config.bench, 1):
        if bench.code_source.needs_checkout:
            with _blaming_bench(number, config), blaming(bench.code_source.name):
                return attached.with_checkout(workspace.pack_checkout())
    return attached


def needed_files(config: Config, names: Iterable[str]) -> list[str]:
    """Those of a folder that it would travel with, as far as the contents in its own `files` show."""
    tree = ListedTree(config.files, names)
    try:
        attach(config.model_copy(update={"files": {}}), Enclosed(tree, "."))
    except BadInputError:
        if tree.asked_for <= config.files.keys():
            raise
    return sorted(tree.asked_for)


def code_paths(config: Config, workspace: Workspace) -> list[str]:
    """Where in the workspace's tree its code lies. A bench that does not suit the workspace has none."""
    gathering = Gathering(workspace)
    for bench in config.bench:
        with suppress(BadInputError):
            bench.code_source.gather(bench, gathering)
    return gathering.taken_from(workspace.tree)


def _gather(bench: Bench, gathering: Gathering) -> dict[str, Any]:
    keys: dict[str, Any] = dict(bench.code_source.gather(bench, gathering))
    if any(map(is_path, bench.profile)):
        with blaming("profile"):
            keys["profile"] = [
                gathering.single(each, ".toml") if is_path(each) else each for each in bench.profile
            ]
    return keys


@contextmanager
def _blaming_bench(number: int, config: Config) -> Iterator[None]:
    try:
        yield
    except BadInputError as error:
        if error.source and error.key:
            raise
        key = ".".join(filter(None, (f"bench[{number}]", error.key)))
        message = " ".join(filter(None, (error.source, error.message)))
        raise BadInputError(message, key=key, source=config.source) from None
