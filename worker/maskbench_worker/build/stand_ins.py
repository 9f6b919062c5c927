"""What code that was written for pqm4 or PQClean expects around it, from firmware/scheme_folders/."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from maskbench_core.reading.includes import directives
from maskbench_worker.build.plan import Unit
from maskbench_worker.build.planner import Planner

FOLDER = "scheme_folders"
_HASHES = "fips202.h"


@dataclass(frozen=True)
class StandIns:
    folder: Path
    #: Those of ours that the user's files include, and do not have.
    headers: list[str]

    @classmethod
    def for_files(cls, firmware: Path, files: Mapping[str, bytes]) -> "StandIns":
        folder = firmware.resolve() / FOLDER
        included = {Path(name).name for contents in files.values() for name in directives(contents)[0]}
        ours = {each.name for each in (folder / "include").rglob("*.h")}
        return cls(folder, sorted(ours & included - {Path(name).name for name in files}))

    @property
    def includes(self) -> list[Path]:
        return [self.folder / "include", self.folder / "system"]

    @property
    def libraries(self) -> list[str]:
        """Of firmware/lib/."""
        return ["sha3"] * (_HASHES in self.headers)

    @property
    def notes(self) -> list[str]:
        named = ", ".join(each for each in self.headers if each != "rng.h")
        hashing = ", so its hashing costs what ours does" * (_HASHES in self.headers)
        return [f"its files have no {named}: maskbench supplied its own{hashing}"] * bool(named)

    def units(self, planner: Planner) -> Iterator[Unit]:
        sources = ["board.c", *["fips202.c"] * (_HASHES in self.headers)]
        return planner.units([self.folder / each for each in sources], planner.masking, self.includes)
