"""The image that the project's own build writes."""

from typing import Annotated

from pydantic import Field

from maskbench_core.errors import BadInputError
from maskbench_core.reading.attachments import normalise, stays_inside
from maskbench_core.reading.checkouts import LAYOUT, Layout
from maskbench_core.reading.fields import Integer
from maskbench_core.reading.limits import DEFAULT_BUILD_SECONDS, MAX_BUILD_SECONDS
from maskbench_core.reading.trees import joined
from maskbench_core.records.specs import BuildCommand, RunSpec
from maskbench_core.sweeps.gathering import Gathering
from maskbench_core.sweeps.places import NO_CHECKOUT
from maskbench_core.sweeps.sources.elf import ElfKeys, ElfSource
from maskbench_core.sweeps.sources.protocol import Fields, Gathered


class BuildKeys(ElfKeys):
    #: For /bin/sh. `elf` names what it writes.
    build: Annotated[str, Field(min_length=1, max_length=10_000, pattern=r"^[^\x00]*$")] | None = None
    build_seconds: Annotated[Integer, Field(ge=1, le=MAX_BUILD_SECONDS)] | None = None


class BuildSource(ElfSource):
    name, keys, loader = "build", BuildKeys, "maskbench_worker.subjects.command:load"
    needs_checkout = True
    bench: BuildKeys

    @classmethod
    def gather(cls, bench: ElfKeys, gathering: Gathering) -> Gathered:
        return {}

    def image(self) -> tuple[str, Fields]:
        if LAYOUT not in self.files:
            raise BadInputError(NO_CHECKOUT, key="build")
        layout, elf = Layout.model_validate_json(self.files[LAYOUT]), normalise(str(self.bench.elf))
        if not stays_inside(joined(layout.start, elf)) or elf.startswith("~/") or "*" in elf:
            message = "must be the path of one file in the checkout, from the config's folder"
            raise BadInputError(message, key="elf")
        seconds = self.bench.build_seconds or DEFAULT_BUILD_SECONDS
        files = [LAYOUT, *(name for name, _ in layout.archives)]
        return elf, {"build": BuildCommand(command=str(self.bench.build), seconds=seconds), "files": files}

    @classmethod
    def brings_code(cls, spec: RunSpec) -> bool:
        return True

    @staticmethod
    def keys_of(spec: RunSpec) -> Fields | None:
        if not spec.build:
            return None
        seconds = None if spec.build.seconds == DEFAULT_BUILD_SECONDS else spec.build.seconds
        return {"build": spec.build.command, "build_seconds": seconds, **(ElfSource.keys_of(spec) or {})}

    @staticmethod
    def origin_of(spec: RunSpec) -> list[str]:
        assert spec.build
        return [" ".join(spec.build.command.split()), *ElfSource.origin_of(spec)]
