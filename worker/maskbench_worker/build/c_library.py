"""The C library of each toolchain, over the system in firmware/runtime/system/.

GCC has newlib, which its linker searches. clang has none built, so see `musl.py`.
"""

from collections.abc import Sequence
from pathlib import Path

from maskbench_worker.build.compiling import Compiler, key_of
from maskbench_worker.build.musl import Musl
from maskbench_worker.build.object_file import Input, ObjectFile, unresolved
from maskbench_worker.build.plan import Unit
from maskbench_worker.build.toolchain import Clang, Toolchain

_FOR_NEWLIB = "newlib.c"


class CLibrary:
    def __init__(self, toolchain: Toolchain, compiler: Compiler, system: Sequence[Unit]) -> None:
        self._toolchain, self._compiler, self._system = toolchain, compiler, system
        self._folder = system[0].root / system[0].source.parent if system else None
        files = sorted(filter(Path.is_file, self._folder.rglob("*"))) if self._folder else []
        #: With the toolchain's, it decides all that the library adds to an image.
        self.identity = key_of([(path.name, path.read_text(encoding="utf-8")) for path in files])

    def inputs_for(self, inputs: Sequence[Input]) -> list[Input]:
        """What `inputs` may need. The linker drops what they do not, and takes their own functions first."""
        if not (self._folder and self._toolchain.has_c_library):
            return []
        units = [unit for unit in self._system if self._toolchain.newlib or unit.source.name != _FOR_NEWLIB]
        added = [
            Input(str(unit.source), ObjectFile(code), unit.harness)
            for unit, (code, _) in zip(units, self._compiler.compile(units), strict=True)
        ]
        if isinstance(self._toolchain, Clang):
            musl = Musl(self._toolchain, self._folder / "musl", self.identity)
            while more := musl.next_inputs(unresolved([*inputs, *added])):
                added += more
        return added
