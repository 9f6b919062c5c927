"""Compiles the native core for this machine. The wheel's build hook imports this file by path."""

import hashlib
import importlib.util
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "native"
_FLAGS = ("-std=gnu11", "-O2", "-DNDEBUG", "-fno-strict-aliasing", "-fvisibility=hidden", "-fPIC", "-g0")
_LINK_FLAGS = ("-shared", "-s", "-mcpu=baseline")


class NativeBuildError(RuntimeError):
    pass


def package_dir(name: str) -> Path:
    """Where a package is installed, without importing it."""
    spec = importlib.util.find_spec(name)
    if spec is None or spec.origin is None:
        raise NativeBuildError(f"the emulator needs the package {name}, which is not installed")
    return Path(spec.origin).parent


def library_name() -> str:
    """Holds a hash of the sources, so a stale library is never loaded."""
    digest = hashlib.sha256(repr((_FLAGS, _LINK_FLAGS, sys.platform, platform.machine())).encode())
    for source in sorted(SOURCES.glob("*.[ch]")):
        digest.update(b"\0".join((source.name.encode(), source.read_bytes(), b"")))
    return f"libmaskbench-{digest.hexdigest()[:16]}.{'dylib' if sys.platform == 'darwin' else 'so'}"


def build_native(out_dir: Path) -> Path:
    """Builds the library into `out_dir`. The loader looks for it beside this file."""
    library = out_dir / library_name()
    out_dir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out_dir, prefix=".building-") as scratch:
        built = Path(scratch).resolve() / library.name
        command = [
            str(package_dir("ziglang") / "zig"),
            "cc",
            *_FLAGS,
            *_LINK_FLAGS,
            f"-I{package_dir('unicorn') / 'include'}",
            *map(str, sorted(SOURCES.glob("*.c"))),
            f"-o{built}",
        ]
        caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(built.parent))
        done = subprocess.run(command, env=os.environ | caches, capture_output=True, text=True, check=False)
        if done.returncode:
            raise NativeBuildError(f"the emulator's native core did not compile:\n{done.stderr[-4000:]}")
        built.replace(library)
    return library


if __name__ == "__main__":
    if not (SOURCES.parent / library_name()).is_file():
        for stale in SOURCES.parent.glob("libmaskbench-*"):
            stale.unlink()
        build_native(SOURCES.parent)
