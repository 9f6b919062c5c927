"""The user's own image, as it is."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Annotated, Any

from maskbench_core.errors import BadInputError, blaming
from maskbench_core.reading import values
from maskbench_core.reading.elf_header import check_elf_header
from maskbench_core.reading.fields import Line, comma_separated, symbol, typed_as
from maskbench_core.records.specs import ELF_FAMILY, Prebuilt, RunSpec
from maskbench_core.records.targets import Target
from maskbench_core.sweeps.gathering import Gathering
from maskbench_core.sweeps.sources.protocol import Fields, Gathered, Source, sent
from maskbench_core.sweeps.sources.secrets import SecretKeys

_ARGUMENT_REGISTERS = 4


def _argument(text: str) -> str:
    if not text.lstrip("-")[:1].isdigit():
        return symbol(text)
    if not -(1 << 31) <= (number := values.signed_integer(text)) < 1 << 32:
        raise ValueError(f"{number:,} does not fit in a register")
    return str(number)


def _arguments(value: Any) -> list[str]:
    if len(typed := comma_separated(value)) > _ARGUMENT_REGISTERS:
        raise ValueError("only four go in registers; give a function that takes more a wrapper")
    return [_argument(each) for each in typed]


class ElfKeys(SecretKeys):
    elf: Line | None = None
    call: Line | None = None
    arguments: Annotated[list[str], typed_as(_arguments)] = []

    def prebuilt(self, file: str) -> Prebuilt:
        for key in ("secrets", "setup", "masks", "arguments"):
            if getattr(self, key) and not self.call:
                raise BadInputError(f"is required with {key}: name the function that gets them", key="call")
        return Prebuilt(file=file, call=self.call, arguments=self.arguments, **self.secret_fields())


class ElfSource(Source[ElfKeys]):
    name, keys, loader = "elf", ElfKeys, "maskbench_worker.subjects.elf:load"
    is_compiled = False

    @classmethod
    def gather(cls, bench: ElfKeys, gathering: Gathering) -> Gathered:
        with blaming("elf"):
            return {"elf": gathering.single(str(bench.elf))}

    def image(self) -> tuple[str, Fields]:
        """Its name, and the fields that bring it to a worker."""
        with blaming("elf"):
            elf = sent(str(self.bench.elf), self.files)
        check_elf_header(self.files[elf], elf)
        return elf, {"files": [elf]}

    def cases(self, target: Target) -> Iterator[Fields]:
        elf, fields = self.image()
        case = {"family": ELF_FAMILY, "variant": self.bench.call or PurePosixPath(elf).name, **fields}
        prebuilt = self.bench.prebuilt(elf)
        return (case | {"prebuilt": prebuilt, "shares": shares} for shares in self.share_counts)

    def check_secrets(self, analysis_title: str) -> None:
        if not self.bench.call:
            raise BadInputError(f"{analysis_title} of an image needs the function to call", key="call")
        self.bench.require_secrets(analysis_title)

    @staticmethod
    def keys_of(spec: RunSpec) -> Fields | None:
        image = spec.prebuilt
        return {"elf": image.file, **image.model_dump(exclude={"file"})} if image else None

    @staticmethod
    def title_of(spec: RunSpec) -> str:
        image = spec.prebuilt
        assert image
        return f"{image.call} in {image.file}" if image.call else image.file

    @staticmethod
    def origin_of(spec: RunSpec) -> list[str]:
        image = spec.prebuilt
        assert image
        return [image.file, *(f"r{n}={each}" for n, each in enumerate(image.arguments)), *image.set_up_by]
