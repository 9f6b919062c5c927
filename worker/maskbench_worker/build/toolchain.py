"""The two compilers: Arm's GCC where it is on PATH, and the clang in the `ziglang` wheel."""

import errno
import hashlib
import importlib.util
import os
import re
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import ClassVar

from maskbench_core.errors import CannotRunError
from maskbench_core.records.specs import ToolchainName
from maskbench_worker.failure import MachineError

GCC = "arm-none-eabi-gcc"
_CORE = ("-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16")
#: Nothing else reaches a compiler: CPATH and its kin would change the image behind the cache's back,
#: and the rest may hold tokens.
ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C", "SOURCE_DATE_EPOCH": "0"}
_ANSWER_SECONDS = 60
_LTO_HELPERS = ("collect2", "lto1", "lto-wrapper", "liblto_plugin.so")
NO_NEWLIB = (
    f"this machine's {GCC} has no C library; install newlib (Debian: libnewlib-arm-none-eabi) "
    "or use the toolchain clang"
)


def ask(*command: str, environment: Mapping[str, str] = ENVIRONMENT) -> str | None:
    """What a program prints, or None if it does not work. A passing trouble raises, and so is not kept."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=_ANSWER_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise MachineError(f"{command[0]} did not answer within {_ANSWER_SECONDS} s") from None
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOEXEC, errno.EACCES):
            return None
        raise
    if done.returncode < 0:
        raise MachineError.killed(command[0], -done.returncode)
    return None if done.returncode else os.fsdecode(done.stdout or done.stderr).strip()


@dataclass(frozen=True)
class Toolchain(ABC):
    name: ClassVar[ToolchainName]
    #: Flags that change no object, and make the compiler's exit status tell of a signal.
    reporting: ClassVar[tuple[str, ...]]

    program: Path
    version: str
    #: Changes when the compiler or its C library does, even within one version.
    identity: str
    #: GCC's libc.a, where it has one.
    newlib: Path | None = None

    @property
    def has_c_library(self) -> bool:
        return True

    def require_c_library(self, for_what: str) -> None:
        if not self.has_c_library:
            raise CannotRunError(f"the code needs {for_what}, and {NO_NEWLIB}")

    @property
    @abstractmethod
    def compiler(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def linker(self) -> tuple[str, ...]: ...

    @abstractmethod
    def optimising_linker(self, arguments: Sequence[str], flags: Sequence[str]) -> list[str]:
        """The command for a link with link-time optimisation, of code that was compiled with `flags`."""

    @property
    def libraries(self) -> tuple[str, ...]:
        """What follows the objects in a link."""
        return ()

    @property
    @abstractmethod
    def files(self) -> tuple[Path, ...]:
        """The files and folders that it reads. The folder that it is installed in may be someone's home."""


class _Gcc(Toolchain):
    name = "gcc"
    # GCC only prints that its cc1 or assembler was killed. Through a shell, that becomes an exit status.
    reporting = ("-pass-exit-codes", "-wrapper", '/bin/sh,-c,"$@"; exit,sh')

    @property
    def compiler(self) -> tuple[str, ...]:
        return (str(self.program), *_CORE)

    @cached_property
    def linker(self) -> tuple[str, ...]:
        # Called directly, because GCC would hide how it ended. GCC passes it -X too.
        # Soft-float objects are a mismatch, though integer code calls them alike.
        return (self._part("ld"), "-X", "--build-id=none", "--no-warn-mismatch")

    def optimising_linker(self, arguments: Sequence[str], flags: Sequence[str]) -> list[str]:
        passed = [word for each in (*self.linker[1:], *arguments) for word in ("-Xlinker", each)]
        return [*self.compiler, "-pass-exit-codes", *flags, "-flto-partition=one", "-nostdlib", *passed]

    @property
    def has_c_library(self) -> bool:
        return self.newlib is not None

    @cached_property
    def libraries(self) -> tuple[str, ...]:
        beside = [self.newlib.with_name(name) for name in ("libm.a", "libc.a", "libnosys.a") if self.newlib]
        return (*map(str, filter(Path.exists, beside)), self._ask("-print-libgcc-file-name"))

    @cached_property
    def files(self) -> tuple[Path, ...]:
        searched = self._ask("-fsyntax-only", "-v", "-xc", os.devnull)
        headers = re.findall(r"(?m)^ (/.*)$", searched.rpartition("search starts here:")[2])
        # This is another file where the program on PATH is a script.
        driver = re.findall(r"(?m)^COLLECT_GCC=(/.*)$", searched)
        own_folder = re.findall(r"(?m)^install: (/.*)$", self._ask("-print-search-dirs"))
        programs = [str(self.program), *driver, self._part("cc1"), self._part("as"), self.linker[0]]
        loaded = "".join(ask("ldd", each) or "" for each in dict.fromkeys(programs))
        shared_libraries = re.findall(r"(?m)(?:=> |^\s*)(/.*) \(0x", loaded)
        # Link-time optimisation runs several more, which Arm's own GCC keeps apart from `own_folder`.
        helpers = [str(Path(self._part("cc1")).parent / name) for name in _LTO_HELPERS]
        found = dict.fromkeys(
            [*programs, *helpers, *shared_libraries, *headers, *own_folder, *self.libraries]
        )
        return tuple(Path(each) for each in found if Path(each).is_absolute())

    def _part(self, name: str) -> str:
        named = self._ask(f"-print-prog-name={name}")
        if (found := shutil.which(named, path=ENVIRONMENT["PATH"])) is None:
            raise MachineError(f"{self.program} cannot find its {name}")
        return found

    def _ask(self, *options: str) -> str:
        if (answer := ask(*self.compiler, *options)) is None:
            raise MachineError(f"{self.program} is gone, or no longer works")
        return answer


class Clang(Toolchain):
    name = "clang"
    # With a crash report, its last words would not be about the signal.
    reporting = ("-fno-crash-diagnostics",)

    @property
    def _headers(self) -> Path:
        return self.program.parent / "lib" / "include"

    @property
    def c_headers(self) -> tuple[Path, ...]:
        """musl's."""
        folder = self.program.parent / "lib" / "libc" / "include"
        return folder / "arm-linux-musl", folder / "generic-musl"

    @property
    def without_headers(self) -> tuple[str, ...]:
        # Not `zig cc`: that turns -O1 and -O3 into -O2, and has a cache of its own.
        target = ("--target=thumbv7em-none-eabihf", *_CORE, "-fomit-frame-pointer")
        return (str(self.program), "clang", *target, "-nostdinc")

    @property
    def compiler(self) -> tuple[str, ...]:
        return (*self.without_headers, *(f"-isystem{each}" for each in (self._headers, *self.c_headers)))

    def optimising_linker(self, arguments: Sequence[str], flags: Sequence[str]) -> list[str]:
        level = [each for each in flags if each.startswith("-O")][-1:] == ["-O3"]
        return [*self.linker, "--fat-lto-objects", f"--lto-O{3 if level else 2}", *arguments]

    @property
    def linker(self) -> tuple[str, ...]:
        return (str(self.program), "ld.lld", "--threads=1")

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.program, self._headers, *self.c_headers)


def available_toolchains() -> dict[ToolchainName, Toolchain]:
    """The default comes first."""
    found = [_gcc(os.environ.get("PATH")), _clang()]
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


def _describe(kind: type[_Gcc | Clang], program: Path, *arguments: str) -> Toolchain | None:
    """None if the compiler does not run."""
    if (answer := ask(str(program), *arguments, "--version")) is None:
        return None
    banner = answer.partition("\n")[0]
    version = re.search(r"\d+\.\d+\.\d+", re.sub(r"\(.*\)", "", banner))
    # GCC prints the bare name of a file that it does not have.
    named = Path(ask(str(program), *_CORE, "-print-file-name=libc.a") or "") if kind is _Gcc else Path()
    newlib = named if named.is_absolute() else None
    stamps = [(each.stat().st_size, each.stat().st_mtime_ns) for each in (program, newlib) if each]
    identity = hashlib.sha256(f"{banner} {stamps}".encode()).hexdigest()
    return kind(program, version[0] if version else banner, identity, newlib)


@cache
def _gcc(search_path: str | None) -> Toolchain | None:
    """Looked for once, so that clang never takes over in the middle of a comparison."""
    program = shutil.which(GCC, path=search_path)
    return _describe(_Gcc, Path(program).resolve()) if program else None


@cache
def _clang() -> Toolchain | None:
    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        return None
    return _describe(Clang, Path(package.origin).resolve().parent / "zig", "clang")
