"""Turns `CONFIG.toml | FAMILY | FOLDER` and the options beside it into a config."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from maskbench.options import CallOptions, SweepOptions
from maskbench.terminal import say
from maskbench_core.analyses.protocol import Analysis
from maskbench_core.analyses.table import ANALYSES
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.errors import BadInputError
from maskbench_core.reading import values
from maskbench_core.reading.attachments import DEFAULT_CONFIG, is_path
from maskbench_core.reading.disk import checkout_around
from maskbench_core.reading.limits import MAX_CONFIG_BYTES, MAX_NAME_LENGTH
from maskbench_core.reading.text import read_file, validate
from maskbench_core.reading.wrappers import WrapperOnDisk
from maskbench_core.resources import bench_configs_dir
from maskbench_core.sweeps.attaching import attach, attach_files
from maskbench_core.sweeps.config import Bench, Config, parse_config, read_config
from maskbench_core.sweeps.expansion import Sweep, expand
from maskbench_core.sweeps.option_names import option_of

_IMAGE_SUFFIXES = (".elf", ".axf", ".bin", ".hex")
_TABLES = ("params", "bindings", "defines")
Model = TypeVar("Model", bound=BaseModel)


@contextmanager
def blaming_options(options: Mapping[str, Any]) -> Iterator[None]:
    """Reports a mistake in a value from the command line under its option, not under a config key."""
    try:
        yield
    except BadInputError as error:
        found = re.fullmatch(r"bench\[\d+\]\.(\w+)(?:\[\d+\])?\.?(.*)", error.key or "")
        if not found or (error.source and not options.get(found[1])):
            raise
        is_of_the_test = found[1] in ANALYSES and found[2]
        key = option_of(found[2]) if is_of_the_test else f"{option_of(found[1])} {found[2]}"
        raise BadInputError(error.message, key=key.strip()) from None


def validate_options(kind: type[Model], typed: Mapping[str, Any]) -> Model:
    """Of options that are named after the fields."""
    try:
        return validate(kind, {name: value for name, value in typed.items() if value is not None}, None)
    except BadInputError as error:
        key, inner = re.split(r"\[\d+\]\.?|$", error.key or "", maxsplit=1)
        raise BadInputError(error.message, key=f"{option_of(key)} {inner}".strip()) from None


def select(what: str, options: Mapping[str, Any]) -> Config:
    """`options` are config keys, and replace those of every bench that they apply to.

    Two are no keys: `more_folders` follow `what`, and `repo` is the repository of a config outside it.
    """
    given: dict[str, Any] = {key: value for key, value in options.items() if value or value is False}
    more, repo = given.pop("more_folders", []), given.pop("repo", None)
    folders = _scheme_folders([what, *more]) if more or _names_scheme_folders(what) else []
    is_image = not folders and _names_an_image(what)
    path = None if folders or is_image else _config_path(what)
    if repo and path is None:
        raise BadInputError("goes with a config that lies outside the repository", key="--repo")
    if folders:
        name = folders[0][-MAX_NAME_LENGTH // 2 :] + f" and {len(folders) - 1} more" * (len(folders) > 1)
        bench = {"scheme_folders": folders, **given}
        return attach_files(parse_config({"name": name, "bench": bench}), Path.cwd())
    if path is None:
        bench = {"elf" if is_image else "family": what, **given}
        return attach_files(parse_config({"bench": bench}), Path.cwd())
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
    for key in given.keys() & {"defines", *CallOptions().config_keys()}:
        if all(key in bench.foreign_keys for bench in written.bench):
            raise BadInputError(f"{path} has no bench that takes it", key=option_of(key))
    raw = written.model_dump(exclude_unset=True) | {
        "name": written.name or path.stem,
        "bench": [_overridden(bench, given) for bench in written.bench],
    }
    return _attached(parse_config(raw, str(path)), path.parent, repo)


def _attached(config: Config, folder: Path, repo: Path | None) -> Config:
    """Without `repo`, what is not beside the config is looked for in the current repository."""
    if repo:
        return _against(config, folder, repo.expanduser().absolute())
    try:
        if not any(bench.code_source.needs_checkout for bench in config.bench):
            return attach_files(config, folder)
        from maskbench_backend.repositories.workspaces import InCheckout  # most runs need no git

        return attach(config, InCheckout(folder))
    except BadInputError:
        here = checkout_around(Path.cwd())
        if not (here / ".git").exists() or folder.resolve().is_relative_to(here):
            raise
    attached = _against(config, folder, Path.cwd())
    say(f"what is not beside the config is taken from {here}; --repo names another repository")
    return attached


def _against(config: Config, folder: Path, repo: Path) -> Config:
    from maskbench_backend.repositories.git import Repository  # most runs need no git
    from maskbench_backend.repositories.workspaces import InCheckout, against_checkout

    repository = Repository.around(repo)
    if folder.resolve().is_relative_to(repository.root):
        return attach(config, InCheckout(folder))
    attached = attach(
        config, workspace := against_checkout(WrapperOnDisk(folder, repository.root), repository)
    )
    for note in workspace.notes:
        say(f"note: {note}")
    return attached


def _scheme_folders(words: Sequence[str]) -> list[str]:
    """A shell may have expanded a pattern, so what a pattern passes over is passed over among several."""
    if len(words) == 1:
        return [*words]
    for word in words:
        if word.lower().endswith(".toml") or (_names_families(word) and not Path(word).is_dir()):
            raise BadInputError(
                f"only scheme folders can be several, and {word!r} is none; "
                "name one config, or families as A,B"
            )
    folders = [word for word in words if not Path(word).is_file()]
    return folders or [words[0]]


def select_sweep(what: str, options: Mapping[str, Any]) -> tuple[Config, Sweep]:
    with blaming_options(options):
        config = select(what, options)
        return config, expand(config)


def select_analysed(
    options: SweepOptions, call: CallOptions, analysis: Analysis, typed: Mapping[str, Any]
) -> tuple[Config, Sweep]:
    """Every bench gets this analysis and no other: its own or the default one, with `typed` in its place."""
    if options.probes:
        raise BadInputError("an analysis runs on no board", key="--probe")
    asked = validate_options(analysis.options, typed)
    given = {name: getattr(asked, name) for name in asked.model_fields_set}
    with blaming_options(keys := options.config_keys() | call.config_keys()):
        config = select(options.what, keys)
        tables = [getattr(bench, analysis.name) or asked for bench in config.bench]
        config = with_analyses(config, analysis.name, [each.model_copy(update=given) for each in tables])
        return config, expand(config)


def with_analyses(config: Config, key: str, analyses: Sequence[BaseModel | None]) -> Config:
    pairs, none = zip(config.bench, analyses, strict=True), dict.fromkeys(ANALYSES)
    return config.model_copy(
        update={"bench": [bench.model_copy(update=none | {key: each}) for bench, each in pairs]}
    )


def _names_families(what: str) -> bool:
    name = what.strip().lower()
    return bool(name) and all(family in load_catalogue().families for family in _names(name))


def _names_an_image(what: str) -> bool:
    if not (path := Path(what)).is_file() or _names_families(what):
        return path.suffix.lower() in _IMAGE_SUFFIXES
    with suppress(OSError), path.open("rb") as file:
        return path.suffix.lower() in _IMAGE_SUFFIXES or file.read(4) == b"\x7fELF"
    return False


def _names_scheme_folders(what: str) -> bool:
    """A folder that has no config of its own, or a pattern."""
    if not what or _names_families(what):
        return False
    if Path(what).exists():
        return Path(what).is_dir() and not Path(what, DEFAULT_CONFIG).is_file()
    return "*" in what or "?" in what


def _config_path(what: str) -> Path | None:
    """A family wins over a file of the same name, and a file over a ready config."""
    if _names_families(what):
        return None
    if what and (own := Path(what, DEFAULT_CONFIG)).is_file():
        return own
    name = what.strip().lower()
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
