"""Compiles the native core for this machine. The wheel's build hook imports this file by path."""

import hashlib
import importlib.util
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).resolve().parent
_FLAGS = ("-std=gnu11", "-O2", "-DNDEBUG", "-fno-strict-aliasing", "-fvisibility=hidden", "-fPIC", "-g0")
_LINK_FLAGS = ("-shared", "-s")


class Library(NamedTuple):
    stem: str
    #: The folders, inside `folder`, that hold its sources.
    parts: tuple[str, ...]
    processor: str = "baseline"
    #: Where it ships.
    folder: Path = _PACKAGE

    def sources(self, pattern: str) -> list[Path]:
        return sorted(path for part in self.parts for path in (self.folder / part).glob(pattern))


EMULATOR = Library("maskbench", ("thumb", "emulator"))
#: The leakage tracer, the quickest build first.
TRACERS = [
    *([Library("avx2", ("thumb", "tracer"), "x86_64_v3")] if platform.machine() == "x86_64" else []),
    Library("portable", ("thumb", "tracer")),
]
PROVER = Library("prover", ("thumb", "prover"))


class NativeBuildError(RuntimeError):
    pass


def package_dir(name: str) -> Path:
    """Where a package is installed, without importing it."""
    spec = importlib.util.find_spec(name)
    if spec is None or spec.origin is None:
        raise NativeBuildError(f"the emulator needs the package {name}, which is not installed")
    return Path(spec.origin).parent


def _flags(library: Library) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return _FLAGS, (*_LINK_FLAGS, f"-mcpu={library.processor}")


def library_name(library: Library = EMULATOR) -> str:
    """Holds a hash of the sources, so a stale library is never loaded."""
    digest = hashlib.sha256(repr((*_flags(library), sys.platform, platform.machine())).encode())
    for source in library.sources("*.[ch]"):
        digest.update(b"\0".join((source.name.encode(), source.read_bytes(), b"")))
    return f"lib{library.stem}-{digest.hexdigest()[:16]}.{'dylib' if sys.platform == 'darwin' else 'so'}"


def build_native(out_dir: Path, library: Library = EMULATOR) -> Path:
    """Builds the library into `out_dir`. The loader looks for it in its package."""
    out_dir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out_dir, prefix=".building-") as scratch:
        # Both the name and the code come from a copy, which nobody edits in between.
        copy = library._replace(folder=Path(scratch).resolve())
        for part in library.parts:
            shutil.copytree(library.folder / part, copy.folder / part)
        built = copy.folder / library_name(copy)
        command = [
            str(package_dir("ziglang") / "zig"),
            "cc",
            *(flag for flags in _flags(library) for flag in flags),
            f"-I{package_dir('unicorn') / 'include'}",
            *map(str, copy.sources("*.c")),
            f"-o{built}",
        ]
        caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(built.parent))
        done = subprocess.run(command, env=os.environ | caches, capture_output=True, text=True, check=False)
        if done.returncode:
            raise NativeBuildError(
                f"the native code of the {library.parts[-1]} did not compile:\n{done.stderr[-4000:]}"
            )
        return built.replace(out_dir / built.name)


if __name__ == "__main__":
    for needed in (EMULATOR, TRACERS[0], PROVER):
        if not (needed.folder / library_name(needed)).is_file():
            for stale in needed.folder.glob(f"lib{needed.stem}-*"):
                stale.unlink()
            build_native(needed.folder, needed)
