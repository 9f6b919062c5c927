"""clang's C library, built from the sources in the `ziglang` package as images need its parts.

That package splits the library in three. Most of stdio and of libm is musl's C, of which only the files
that define a wanted name are compiled. The rest of musl has been rewritten in Zig, and so have the
compiler's helpers; each of those two is compiled whole, the first time that anything calls it.
"""

import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from maskbench_worker.build.compiling import COMMON_FLAGS, key_of, made_in_parallel
from maskbench_worker.build.object_file import Input, ObjectFile
from maskbench_worker.build.toolchain import Clang
from maskbench_worker.build.tools import BuildFailedError, Tools, scratch_folder
from maskbench_worker.cache import Parts
from maskbench_worker.failure import MachineError

#: The parts of musl that need no operating system. An earlier one wins, so Arm's own files come first.
_FOLDERS = (
    *("fenv/arm", "setjmp/arm", "complex", "ctype", "errno", "fenv", "internal", "locale", "math"),
    *("multibyte", "prng", "stdio", "stdlib", "string", "exit"),
)
_DEFINITION = re.compile(
    r"""^(?!static|extern|typedef|return|weak_alias)\w[\w *]*?\b(\w+)(?:\([^;{]*\)\s*\{|(?:\[.*\])*\s*=|;)
      | ^weak_alias\((?!dummy)\w+,\s*(\w+)\)
      | ^\.global\s+(\w+)""",
    re.MULTILINE | re.VERBOSE,
)
#: Names that only the preprocessor gives.
_HIDDEN = {"__fsmu8": "multibyte/internal.c"}
_C_FLAGS = (
    "-O2",
    "-std=c99",
    "-w",
    "-D_XOPEN_SOURCE=700",
    "-fno-strict-aliasing",
    "-ffp-contract=off",
    "-g0",
)
_INCLUDES = ("arch/arm", "arch/generic", "src/include", "src/internal")
_ZIG_FLAGS = (
    *("-mcpu=cortex_m4+vfp4d16sp", "-ffunction-sections", "-fdata-sections", "-fno-compiler-rt"),
    *("-fno-builtin", "-fstrip", "-fsingle-threaded", "-fno-unwind-tables", "-fomit-frame-pointer", "-j1"),
)
#: By the name of its root file and of its folder. The target decides which functions each one exports.
_ZIG_PARTS = {
    "compiler_rt": ("-target", "thumb-freestanding-eabihf", "-OReleaseFast"),
    "c": ("-target", "thumb-linux-musleabihf", "-lc", "-OReleaseSmall"),
}


@cache
def _sources_by_name(folder: Path) -> dict[str, Path]:
    found = {name: folder / path for name, path in _HIDDEN.items()}
    for path in (path for each in _FOLDERS for path in sorted((folder / each).glob("*.[cS]"))):
        for groups in _DEFINITION.findall(path.read_text(encoding="utf-8", errors="replace")):
            found.setdefault("".join(groups), path)
    return found


@cache
def _quoted_names(root_file: Path) -> set[str]:
    """All that a part in Zig exports, and more. It spares compiling the part for a misspelt name."""
    paths = [root_file, *root_file.with_suffix("").rglob("*.zig")]
    texts = (path.read_text(encoding="utf-8") for path in paths if not path.stem.endswith("_test"))
    return {name for text in texts for name in re.findall(r'"(\w+)"', text)}


class Musl:
    """Gives each part once."""

    def __init__(self, toolchain: Clang, port: Path, port_identity: str) -> None:
        self._toolchain, self._port, self._port_identity = toolchain, port, port_identity
        self._lib = toolchain.program.parent / "lib"
        self._musl = self._lib / "libc" / "musl"
        self._given: set[Path] = set()

    def next_inputs(self, wanted: set[str]) -> list[Input]:
        """Objects that may define some of these names, and may want further ones. Empty at the end."""
        for choice in self._choices(wanted):
            if paths := sorted(choice - self._given):
                self._given.update(paths)
                makers = {self._key(path): partial(self._compile, path) for path in paths}
                made = made_in_parallel(makers)
                return [Input(path.name, ObjectFile(made[self._key(path)][0])) for path in paths]
        return []

    def _choices(self, wanted: set[str]) -> Iterator[set[Path]]:
        yield {self._port / "port.c"}
        sources = _sources_by_name(self._musl / "src")
        yield {sources[name] for name in wanted if name in sources}
        roots = [self._lib / f"{part}.zig" for part in _ZIG_PARTS]
        yield {root for root in roots if not wanted.isdisjoint(_quoted_names(root))}

    def _key(self, path: Path) -> str:
        if path.suffix == ".zig":
            return key_of(self._toolchain.identity, path.name, _ZIG_FLAGS, _ZIG_PARTS[path.stem])
        flags = (COMMON_FLAGS, _C_FLAGS, _INCLUDES)
        return key_of(self._toolchain.identity, path.parts[-2:], flags, self._port_identity)

    def _compile(self, path: Path) -> Parts:
        with scratch_folder() as scratch:
            tools = Tools(self._toolchain, scratch, None)
            try:
                if path.suffix == ".zig":
                    caches = ("--cache-dir", str(scratch), "--global-cache-dir", str(scratch))
                    options = (*_ZIG_FLAGS, *_ZIG_PARTS[path.stem], *caches, "-femit-bin=part.o")
                    tools.run([str(self._toolchain.program), "build-obj", str(path), *options])
                else:
                    folders = (
                        self._port,
                        *(self._musl / each for each in _INCLUDES),
                        *self._toolchain.c_headers,
                    )
                    includes = [word for each in folders for word in ("-isystem", str(each))]
                    arguments = [*COMMON_FLAGS, *_C_FLAGS, *includes, "-c", str(path), "-o", "part.o"]
                    tools.run([*self._toolchain.without_headers, *arguments])
            except BuildFailedError as failure:
                raise MachineError(f"cannot build {path.name} of clang's C library: {failure}") from None
            return [(scratch / "part.o").read_bytes()]
