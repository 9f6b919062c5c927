"""Turns `CONFIG.toml | FAMILY` and the options beside it into a config."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.errors import BadInputError
from maskbench_core.reading import values
from maskbench_core.reading.attachments import is_path
from maskbench_core.reading.limits import MAX_CONFIG_BYTES
from maskbench_core.reading.text import read_file
from maskbench_core.resources import bench_configs_dir
from maskbench_core.sweeps.attaching import attach_files
from maskbench_core.sweeps.config import Bench, Config, parse_config, read_config

_OPTION_OF_KEY = {
    "variants": "--variant",
    "params": "--set",
    "bindings": "--bind",
    "family": "FAMILY",
    "variant_folders": "--variant-folder",
}
_TABLES = ("params", "bindings")


def assignments(option: str, typed: Sequence[str] | None) -> dict[str, list[str]]:
    """`KEY=V1,V2`, repeated, as a table."""
    table: dict[str, list[str]] = {}
    for assignment in typed or []:
        key, equals, value = assignment.partition("=")
        if not (equals and key.strip()):
            raise BadInputError(f"expected NAME=VALUE, not {assignment!r}", key=option)
        table.setdefault(key.strip().lower(), []).append(value)
    return table


@contextmanager
def blaming_options(options: Mapping[str, Any]) -> Iterator[None]:
    """Reports a mistake in a value from the command line under its option, not under a config key."""
    try:
        yield
    except BadInputError as error:
        found = re.fullmatch(r"bench\[\d+\]\.(\w+)\.?(.*)", error.key or "")
        if not found or (error.source and not options.get(found[1])):
            raise
        option = _OPTION_OF_KEY.get(found[1], "--" + found[1].replace("_", "-"))
        key = (
            f"--{found[2]}".replace("_", "-")
            if found[1] == "leakage" and found[2]
            else f"{option} {found[2]}"
        )
        raise BadInputError(error.message, key=key.strip()) from None


def select(what: str, options: Mapping[str, Any]) -> Config:
    """`options` are config keys, and replace those of every bench that they apply to."""
    given: dict[str, Any] = {key: value for key, value in options.items() if value or value is False}
    path = _config_path(what)
    if path is None:
        return attach_files(parse_config({"bench": {"family": what, **given}}), Path.cwd())
    # Files named on the command line are relative to the working directory, not to the config.
    if "vectors" in given:
        given["vectors"] = str(Path(given["vectors"]).absolute())
    if "variant_folders" in given:
        given["variant_folders"] = [
            str(Path(each).expanduser().absolute()) for each in given["variant_folders"]
        ]
    if "profile" in given:
        given["profile"] = [
            str(Path(each).absolute()) if is_path(each) else each for each in given["profile"]
        ]
    written = read_config(read_file(path, MAX_CONFIG_BYTES), str(path))
    raw = written.model_dump(exclude_unset=True) | {
        "name": written.name or path.stem,
        "bench": [_overridden(bench, given) for bench in written.bench],
    }
    return attach_files(parse_config(raw, str(path)), path.parent)


def _config_path(what: str) -> Path | None:
    """A family wins over a file of the same name, and a file over a ready config."""
    name = what.strip().lower()
    if name and all(family in load_catalogue().families for family in _names(name)):
        return None
    ready = bench_configs_dir() / f"{Path(name).name.removesuffix('.toml')}.toml"
    if (
        not Path(what).exists()
        and Path(name).parent.name in ("", bench_configs_dir().name)
        and ready.is_file()
    ):
        return ready
    return Path(what) if is_path(what) or Path(what).is_file() else None


def _names(typed: str) -> list[str]:
    try:
        return values.names(typed)
    except ValueError:
        return [typed]


def _overridden(bench: Bench, given: Mapping[str, Any]) -> dict[str, Any]:
    raw = bench.model_dump(exclude_unset=True)
    if given.keys() & {"shares", "orders"}:
        raw |= {"shares": None, "orders": None}
    if "opt" in given:
        raw["flags"] = [flag for flag in bench.flags if not flag.startswith("-O")]
    if any(flag.startswith("-O") for flag in given.get("flags", ())):
        raw["opt"] = None
    for key in given.keys() - bench.foreign_keys.keys():
        raw[key] = raw.get(key, {}) | given[key] if key in _TABLES else given[key]
    return raw
