"""Finds every file that can affect an object, without running the preprocessor.

A file is taken to include whatever it names, under any condition, from any folder that is searched.
That is more than the compiler reads, never less; and a new file that hides another one counts too.
"""

import hashlib
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

from maskbench_worker.build.plan import Unit

_DIRECTIVE = re.compile(
    rb"""(?:\#|%:)\s*(?:include|include_next|import|embed)\b\s*(?:["<]([^">\n]+)[">])?
       | \.(?:include|incbin)\b[\s\\]*(?:"([^"\n\\]+))?
       | __has_include\w*\s*\(\s*(?:["<]([^">\n]+)[">])?""",
    re.VERBOSE,
)
#: A file changed this recently could change again within its time stamp's resolution.
_SETTLED_NS = 3 * 10**9


@dataclass(frozen=True)
class _Scanned:
    digest: str
    #: None stands for a name that a macro computes.
    names: tuple[str | None, ...]


_scanned: dict[str, tuple[tuple[int, ...], _Scanned]] = {}


def _scan(path: str) -> _Scanned | None:
    """None if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116 (pathlib would triple the time of a cached build)
        version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if (known := _scanned.get(path)) and known[0] == version:
            return known[1]
        contents = Path(path).read_bytes()
    except (OSError, ValueError):
        return None
    joined = re.sub(rb"\\\r?\n", b"", contents)
    names = [next(filter(None, match), None) for match in _DIRECTIVE.findall(joined)]
    scanned = _Scanned(
        hashlib.sha256(contents).hexdigest(), tuple(name and os.fsdecode(name) for name in names)
    )
    if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
        _scanned[path] = version, scanned
    return scanned


def input_digests(unit: Unit, confined: bool) -> dict[str, str]:
    """SHA-256 by path, relative to the unit's root where the file lies below it."""
    root = f"{unit.root}{os.sep}"
    folders = [str(unit.root / folder) for folder in (Path(), *unit.includes)]
    visible = [folders[0], *(str(folder) for folder in unit.includes if folder.is_absolute())]
    if confined:
        # A stranger's paths are never followed on the host: take all that the sandbox shows them.
        return _digests(visible, root)
    found: dict[str, str] = {}
    seen: set[str] = set()
    pending = [str(unit.root / unit.source)]
    while pending:
        path = os.path.normpath(pending.pop())
        scanned = None if path in seen else _scan(path)
        seen.add(path)
        if scanned is None:
            continue
        if None in scanned.names:
            found |= _digests(visible, root)
        found[path.removeprefix(root)] = scanned.digest
        searched = [path.rpartition(os.sep)[0], *folders]
        pending += [f"{folder}{os.sep}{name}" for name in scanned.names if name for folder in searched]
    return dict(sorted(found.items()))


def _digests(folders: list[str], root: str) -> dict[str, str]:
    paths = sorted(str(path) for folder in folders for path in Path(folder).rglob("*") if path.is_file())
    return {path.removeprefix(root): scanned.digest for path in paths if (scanned := _scan(path))}
