"""Reads a config together with the files that it names."""

import glob
import os
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from maskbench_core.errors import BadInputError
from maskbench_core.reading.attachments import (
    FOLDER_SUFFIXES,
    HEADER_SUFFIXES,
    SOURCE_SUFFIXES,
    code_below,
    is_path,
    matching,
    normalise,
    stays_inside,
)
from maskbench_core.reading.limits import MAX_CONFIG_BYTES, MAX_FILE_BYTES, MAX_FILES, MAX_TOTAL_FILE_BYTES
from maskbench_core.reading.text import read_file
from maskbench_core.sweeps.config import Bench, Config, read_config

Value = TypeVar("Value")


def load_config(path: Path) -> Config:
    """From a TOML file, together with the files that it names."""
    config = read_config(read_file(path, MAX_CONFIG_BYTES), str(path))
    return attach_files(config.model_copy(update={"name": config.name or path.stem}), path.parent)


def attach_files(config: Config, folder: Path) -> Config:
    """Reads every file that `config` names, relative to `folder`. No two of them share a name."""
    attached = _Attached(config, folder)
    # What benches name by its place in `folder` comes first, so that the rest can keep out of its way.
    _for_each_bench(config, attached.add_code_inside)
    benches = _for_each_bench(config, attached.with_the_rest)
    _for_each_bench(config, attached.check_reach)
    return config.model_copy(update={"bench": benches, "files": attached.files})


def _for_each_bench(config: Config, work: Callable[[Bench], Value]) -> list[Value]:
    done = []
    for number, bench in enumerate(config.bench, 1):
        try:
            done.append(work(bench))
        except BadInputError as error:
            key = ".".join(filter(None, (f"bench[{number}]", error.key)))
            message = " ".join(filter(None, (error.source, error.message)))
            raise BadInputError(message, key=key, source=config.source) from None
    return done


def _is_inside(typed: str) -> bool:
    return stays_inside(normalise(typed)) and not typed.startswith("~")


def _single_files(bench: Bench) -> list[str]:
    return [*filter(None, (bench.elf, bench.vectors)), *filter(is_path, bench.profile)]


def _folders(bench: Bench) -> dict[str, str]:
    """Each with its key."""
    tree = {bench.firmware: "firmware"} if bench.firmware else {}
    return tree | dict.fromkeys(bench.variant_folders, "variant_folders")


class _Attached:
    """Single files, and folders from outside, are named by as much of their path as tells them apart."""

    def __init__(self, config: Config, folder: Path) -> None:
        self.files = dict(config.files)
        self._folder = folder
        self._paths = {self._path(typed) for bench in config.bench for typed in _single_files(bench)}
        self._paths |= {self._folder_path(typed) for bench in config.bench for typed in _folders(bench)}
        self._names: dict[Path, str] = {}
        self._from_outside: list[str] = []

    def _path(self, typed: str) -> Path:
        """Links are not followed, so that a file keeps the name that was typed."""
        return Path(os.path.normpath(self._folder.resolve() / Path(normalise(typed)).expanduser()))

    def _folder_path(self, typed: str) -> Path:
        return Path(os.path.realpath(self._path(typed)))

    def _add(self, name: str, contents: bytes) -> None:
        self.files[name] = contents
        if len(self.files) > MAX_FILES or sum(map(len, self.files.values())) > MAX_TOTAL_FILE_BYTES:
            raise BadInputError(
                f"names more than the limit of {MAX_FILES} files or {MAX_TOTAL_FILE_BYTES:,} bytes"
            )

    def add_code_inside(self, bench: Bench) -> None:
        for typed, key in _folders(bench).items():
            if _is_inside(typed):
                self._add_folder(typed, normalise(typed), key)
        for path in _source_tree(bench, self._folder):
            self._add(path.relative_to(self._folder).as_posix(), read_file(path, MAX_FILE_BYTES))

    def _add_folder(self, typed: str, name: str, key: str) -> list[str]:
        path = self._folder_path(typed)
        if not path.is_dir():
            raise BadInputError(f"{typed!r} is not a folder", key=key)
        self._names[path] = name
        found = (each.relative_to(path).as_posix() for each in _files(path, "**/*", FOLDER_SUFFIXES))
        names = {normalise(f"{name}/{below}"): below for below in code_below(".", found)}
        for each, below in names.items():
            self._add(each, read_file(path / below, MAX_FILE_BYTES))
        return list(names)

    def with_the_rest(self, bench: Bench) -> Bench:
        names = {typed: self._file_name(typed, typed in bench.profile) for typed in _single_files(bench)}
        names |= {typed: self._folder_name(typed, key) for typed, key in _folders(bench).items()}
        renamed: dict[str, Any] = {
            key: names[typed] for key in ("elf", "vectors", "firmware") if (typed := getattr(bench, key))
        }
        if any(map(is_path, bench.profile)):
            renamed["profile"] = [names[each] if is_path(each) else each for each in bench.profile]
        if bench.variant_folders:
            renamed["variant_folders"] = [names[each] for each in bench.variant_folders]
        return bench.model_copy(update=renamed)

    def _file_name(self, typed: str, is_profile: bool) -> str:
        path = self._path(typed)
        contents = read_file(self._folder / Path(normalise(typed)).expanduser(), MAX_FILE_BYTES)
        suffix = ".toml" * (is_profile and not path.suffix)
        name = next(
            name
            for name in (f"{each}{suffix}" for each in self._candidates(path))
            if self.files.get(name) == contents or self._is_free(name)
        )
        self._add(name, contents)
        return name

    def _folder_name(self, typed: str, key: str) -> str:
        if _is_inside(typed):
            return normalise(typed)
        if (path := self._folder_path(typed)) not in self._names:
            self._from_outside += self._add_folder(
                typed, next(filter(self._is_free, self._candidates(path))), key
            )
        return self._names[path]

    def _candidates(self, path: Path) -> Iterator[str]:
        for length in range(1, len(path.parts)):
            ending = path.parts[-length:]
            if not any(other != path and other.parts[-length:] == ending for other in self._paths):
                yield "/".join(ending)
        yield from (f"{copy}/{path.name}" for copy in count(2))

    def _is_free(self, name: str) -> bool:
        """Whether it neither is, holds nor lies in a file or an attached folder."""
        return not any(
            f"{taken}/".startswith(f"{name}/") or name.startswith(f"{taken}/")
            for taken in (*self.files, *self._names.values())
        )

    def check_reach(self, bench: Bench) -> None:
        """Patterns are matched again among the attached names, which include folders from outside."""
        for pattern in bench.sources:
            if strays := [
                name for name in matching(pattern, self._from_outside) if name.endswith(SOURCE_SUFFIXES)
            ]:
                message = (
                    f"{pattern!r} would take in {strays[0]!r} of another bench; make the pattern narrower"
                )
                raise BadInputError(message, key="sources")


def _source_tree(bench: Bench, folder: Path) -> Iterator[Path]:
    """The sources, the headers beside them, and the headers below the include folders."""
    header_patterns = {f"{glob.escape(normalise(include))}/**/*" for include in bench.includes}
    for key in ("sources", "includes"):
        for pattern in getattr(bench, key):
            if not stays_inside(normalise(pattern)):
                raise BadInputError(f"{pattern!r} is outside the folder of the config", key=key)
    for pattern in bench.sources:
        for path in _files(folder, normalise(pattern).replace("[", "[[]")):
            header_patterns.add(glob.escape(path.parent.relative_to(folder).as_posix()) + "/*")
            yield path
    for pattern in sorted(header_patterns):
        yield from _files(folder, pattern, HEADER_SUFFIXES)


def _files(folder: Path, pattern: str, suffixes: tuple[str, ...] = ("",)) -> Iterator[Path]:
    for name in glob.iglob(pattern, root_dir=folder, recursive=True):  # noqa: PTH207 (skips hidden folders)
        path = folder / name
        if name.endswith(suffixes) and path.is_file():
            if not path.resolve().is_relative_to(folder.resolve()):
                raise BadInputError(f"{name!r} is a link to outside the folder of the config", key="sources")
            yield path
