"""The two compilers: Arm's GCC where it is on PATH, and the clang in the `ziglang` wheel."""

import hashlib
import importlib.util
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from maskbench_core.errors import CannotRunError
from maskbench_core.specs import ToolchainName

GCC = "arm-none-eabi-gcc"
_CORE = ("-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16")
#: Nothing else reaches a compiler: CPATH and its kin would change the image behind the cache's back.
ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C", "SOURCE_DATE_EPOCH": "0"}


@dataclass(frozen=True)
class Toolchain:
    name: ToolchainName
    version: str
    #: Changes when the compiler does, even within one version.
    identity: str
    compiler: tuple[str, ...]
    linker: tuple[str, ...]
    #: How the linker takes an option, and what follows the objects.
    linker_prefix: str
    libraries: tuple[str, ...]
    #: The folder that holds the installation.
    root: Path


def available_toolchains() -> dict[ToolchainName, Toolchain]:
    """The default comes first."""
    gcc = shutil.which(GCC)
    found = [_gcc(Path(gcc).resolve()) if gcc else None, _clang()]
    return {toolchain.name: toolchain for toolchain in found if toolchain}


def select_toolchain(name: ToolchainName | None) -> Toolchain:
    available = available_toolchains()
    if name is None and available:
        return next(iter(available.values()))
    if name in available:
        return available[name]
    if name == "gcc":
        raise CannotRunError(
            f"{GCC} is not on PATH; install it (Debian: gcc-arm-none-eabi) or use the toolchain clang"
        )
    raise CannotRunError("the ziglang package, which holds clang, is missing; reinstall maskbench")


def _describe(program: Path, *command: str) -> tuple[str, str] | None:
    """The version and the identity of a compiler, or None if it does not run."""
    try:
        banner = subprocess.run(
            [*command, "--version"], capture_output=True, text=True, check=True, env=ENVIRONMENT, timeout=60
        ).stdout.partition("\n")[0]
    except (OSError, subprocess.SubprocessError):
        return None
    version = re.search(r"\d+\.\d+\.\d+", re.sub(r"\(.*\)", "", banner))
    status = program.stat()
    identity = hashlib.sha256(f"{banner} {status.st_size} {status.st_mtime_ns}".encode()).hexdigest()
    return version[0] if version else banner, identity


@cache
def _gcc(program: Path) -> Toolchain | None:
    if (described := _describe(program, str(program))) is None:
        return None
    return Toolchain(
        "gcc",
        *described,
        compiler=(str(program), *_CORE, "-pipe"),
        linker=(str(program), *_CORE, "-nostdlib", "-fno-use-linker-plugin", "-Wl,--build-id=none"),
        linker_prefix="-Wl,",
        libraries=("-lgcc",),
        root=program.parents[1],
    )


@cache
def _clang() -> Toolchain | None:
    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        return None
    root = Path(package.origin).resolve().parent
    zig = root / "zig"
    if (described := _describe(zig, str(zig), "clang")) is None:
        return None
    # Not `zig cc`: that turns -O1 and -O3 into -O2, and has a cache of its own.
    compiler = (str(zig), "clang", "--target=thumbv7em-none-eabihf", *_CORE, "-fomit-frame-pointer")
    return Toolchain(
        "clang",
        *described,
        compiler=(*compiler, "-nostdinc", "-isystem", str(root / "lib" / "include")),
        linker=(str(zig), "ld.lld", "--threads=1"),
        linker_prefix="",
        libraries=(),
        root=root,
    )
