"""The names of the user's files that travel with a config: profiles, vectors, ELF images and sources."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from maskbench_core.errors import BadInputError
from maskbench_core.model import key_error
from maskbench_core.reading.limits import MAX_FILE_BYTES, MAX_FILES, MAX_TOTAL_FILE_BYTES

_MAX_PATH_BYTES = 250
DEFAULT_CONFIG = "maskbench.toml"
SOURCE_SUFFIXES = (".c", ".S", ".s")
#: Compiled already: objects, and archives of them.
LINKED_SUFFIXES = (".o", ".a")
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
        plain = name == normalise(name) != "." and name.isprintable()
        if not plain or not stays_inside(name):
            raise key_error(name, "must be a relative path such as src/add.c, without '..'")
        if len(name.encode()) > _MAX_PATH_BYTES:
            raise key_error(name, f"has a longer path than the limit of {_MAX_PATH_BYTES} bytes")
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
