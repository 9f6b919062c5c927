"""The names of the user's files that travel with a config: profiles, vectors, ELF images and sources."""

import posixpath
from collections.abc import Sequence
from pathlib import Path

from maskbench_core.errors import BadInputError
from maskbench_core.model import key_error
from maskbench_core.reading.limits import MAX_FILE_BYTES, MAX_FILES, MAX_TOTAL_FILE_BYTES

_MAX_PATH_BYTES = 250
DEFAULT_CONFIG = "maskbench.toml"
SOURCE_SUFFIXES = (".c", ".S", ".s")
#: Compiled already: objects, and archives of them.
LINKED_SUFFIXES = (".o", ".a")
_OTHER_LANGUAGES = (".cpp", ".cc", ".cxx", ".c++", ".rs", ".zig")
HEADER_SUFFIXES = (".h", ".inc", ".i")
#: What travels from a firmware tree. Python never does.
FOLDER_SUFFIXES = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES, ".toml")
NO_LINKS = "a browser leaves out links, so upload a copy made with `cp -rL` if there are any"


def is_path(profile: str) -> bool:
    return profile.lower().endswith(".toml") or "/" in profile


def normalise(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def stays_inside(path: str) -> bool:
    return not path.startswith("/") and ".." not in path.split("/")


def is_plain_name(name: str) -> bool:
    return name == normalise(name) != "." and name.isprintable() and stays_inside(name)


def check_files(files: dict[str, bytes]) -> dict[str, bytes]:
    if len(files) > MAX_FILES or sum(map(len, files.values())) > MAX_TOTAL_FILE_BYTES:
        raise ValueError(f"the limit is {MAX_FILES:,} files and {MAX_TOTAL_FILE_BYTES:,} bytes in all")
    for name, contents in files.items():
        if not is_plain_name(name):
            raise key_error(name, "must be a relative path such as src/add.c, without '..'")
        if len(name.encode()) > _MAX_PATH_BYTES:
            raise key_error(name, f"has a longer path than the limit of {_MAX_PATH_BYTES} bytes")
        if any(str(folder) in files for folder in Path(name).parents):
            raise key_error(name, "lies inside another file")
        if len(contents) > MAX_FILE_BYTES:
            raise key_error(name, f"is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    return files


def check_total(count: int, size: int) -> None:
    if count > MAX_FILES or size > MAX_TOTAL_FILE_BYTES:
        raise BadInputError(
            f"names more than the limit of {MAX_FILES:,} files or {MAX_TOTAL_FILE_BYTES:,} bytes"
        )


def why_no_source(pattern: str, matched: Sequence[str], suffixes: Sequence[str]) -> str:
    """Of a pattern that gave nothing to build, although it may have matched something."""
    kinds = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
    if not matched:
        return f"{pattern!r} matches no {kinds} file; paths are relative to the config"
    name = posixpath.basename(matched[0])
    if name.lower().endswith(_OTHER_LANGUAGES):
        return (
            f"{name} is not compiled, since maskbench builds only C and assembly; build it yourself, "
            "and measure the image with `maskbench elf`"
        )
    return f"{pattern!r} matches {name}, which is no {kinds} file; for a folder's sources, add /*.c"
