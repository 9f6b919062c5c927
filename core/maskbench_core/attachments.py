"""The user's files that travel with a config: profiles, vectors, ELF images and sources."""

import glob
import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from maskbench_core.errors import BadInputError
from maskbench_core.limits import MAX_FILE_BYTES, MAX_FILES, MAX_TOTAL_FILE_BYTES
from maskbench_core.model import key_error
from maskbench_core.text import read_file

if TYPE_CHECKING:
    from maskbench_core.config import Bench, Config

DEFAULT_CONFIG = "maskbench.toml"
SOURCE_SUFFIXES = (".c", ".S", ".s")
HEADER_SUFFIXES = (".h", ".inc", ".i")
#: What travels from a variant folder or a firmware tree. Python never does.
FOLDER_SUFFIXES = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES, ".toml")


def is_path(profile: str) -> bool:
    return profile.lower().endswith(".toml") or "/" in profile


def normalise(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def stays_inside(path: str) -> bool:
    return not path.startswith("/") and ".." not in path.split("/")


def check_files(files: dict[str, bytes]) -> dict[str, bytes]:
    if len(files) > MAX_FILES or sum(map(len, files.values())) > MAX_TOTAL_FILE_BYTES:
        raise ValueError(f"the limit is {MAX_FILES} files and {MAX_TOTAL_FILE_BYTES:,} bytes in all")
    for name, contents in files.items():
        plain = name == normalise(name) != "." and name.isprintable() and len(name.encode()) <= 250
        if not plain or not stays_inside(name):
            raise key_error(name, "must be a relative path such as src/add.c, without '..'")
        if any(str(folder) in files for folder in Path(name).parents):
            raise key_error(name, "lies inside another file")
        if len(contents) > MAX_FILE_BYTES:
            raise key_error(name, f"is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    return files


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """The names that a pattern with `*`, `?` and `**/` selects."""
    wildcards = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
    pieces = re.split(r"(\*\*/|\*|\?)", re.sub(r"\*\*+(?!/)", "*", normalise(pattern)))
    if len(pieces) > 9:
        raise BadInputError(f"{pattern[:80]!r} has more than four wildcards", key="sources")
    expression = re.compile("".join(wildcards.get(piece, re.escape(piece)) for piece in pieces))
    return sorted(filter(expression.fullmatch, names))


def code_below(folder: str, names: Iterable[str]) -> list[str]:
    """The sources, headers and manifests below a folder, but neither hidden ones nor its config."""
    prefix = "" if folder == "." else f"{folder}/"
    return sorted(
        name
        for name in names
        if name.startswith(prefix)
        and name.endswith(FOLDER_SUFFIXES)
        and "/." not in f"/{name.removeprefix(prefix)}"
        and name != f"{prefix}{DEFAULT_CONFIG}"
    )


def attach_files(config: "Config", folder: Path) -> "Config":
    """Reads every file that `config` names, relative to `folder`."""
    files = dict(config.files)
    benches = []
    for number, bench in enumerate(config.bench, 1):
        try:
            renamed = _attach_single_files(bench, folder, files) | _attach_folders(bench, folder, files)
            benches.append(bench.model_copy(update=renamed))
            for path in _source_tree(bench, folder):
                _add(files, path.relative_to(folder).as_posix(), read_file(path, MAX_FILE_BYTES))
        except BadInputError as error:
            key = ".".join(filter(None, (f"bench[{number}]", error.key)))
            message = " ".join(filter(None, (error.source, error.message)))
            raise BadInputError(message, key=key, source=config.source) from None
    return config.model_copy(update={"bench": benches, "files": files})


def _add(files: dict[str, bytes], name: str, contents: bytes) -> None:
    files[name] = contents
    if len(files) > MAX_FILES or sum(map(len, files.values())) > MAX_TOTAL_FILE_BYTES:
        raise BadInputError(
            f"names more than the limit of {MAX_FILES} files or {MAX_TOTAL_FILE_BYTES:,} bytes"
        )


def _attach_single_files(bench: "Bench", folder: Path, files: dict[str, bytes]) -> dict[str, Any]:
    def attach(typed: str) -> str:
        path = folder / Path(normalise(typed)).expanduser()
        contents = read_file(path, MAX_FILE_BYTES)
        base = path.name if path.suffix or typed not in bench.profile else f"{path.name}.toml"
        name, copy = base, 1
        while files.get(name, contents) != contents:
            copy += 1
            name = f"{copy}/{base}"
        _add(files, name, contents)
        return name

    renamed: dict[str, Any] = {
        key: attach(typed) for key in ("elf", "vectors") if (typed := getattr(bench, key))
    }
    if any(map(is_path, bench.profile)):
        renamed["profile"] = [attach(profile) if is_path(profile) else profile for profile in bench.profile]
    return renamed


def _attach_folders(bench: "Bench", folder: Path, files: dict[str, bytes]) -> dict[str, Any]:
    def attach(typed: str, key: str) -> str:
        path = folder / Path(normalise(typed)).expanduser()
        if not path.is_dir():
            raise BadInputError(f"{typed!r} is not a folder", key=key)
        is_inside = stays_inside(normalise(typed)) and not typed.startswith("~")
        name = normalise(typed) if is_inside else path.resolve().name
        found = (each.relative_to(path).as_posix() for each in _files(path, "**/*", FOLDER_SUFFIXES))
        for below in code_below(".", found):
            contents = read_file(path / below, MAX_FILE_BYTES)
            if files.get(normalise(f"{name}/{below}"), contents) != contents:
                raise BadInputError(f"two folders are named {name!r}; rename one", key=key)
            _add(files, normalise(f"{name}/{below}"), contents)
        return name

    renamed: dict[str, Any] = {"firmware": attach(bench.firmware, "firmware")} if bench.firmware else {}
    if bench.variant_folders:
        renamed["variant_folders"] = [attach(typed, "variant_folders") for typed in bench.variant_folders]
    return renamed


def _source_tree(bench: "Bench", folder: Path) -> Iterator[Path]:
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
