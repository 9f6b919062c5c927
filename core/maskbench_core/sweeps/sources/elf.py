"""The user's own image, as it is."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from maskbench_core.errors import BadInputError, blaming
from maskbench_core.model import Document
from maskbench_core.reading.elf_header import check_elf_header
from maskbench_core.reading.fields import Line
from maskbench_core.records.specs import ELF_FAMILY, Prebuilt, RunSpec
from maskbench_core.records.targets import Target
from maskbench_core.sweeps.gathering import Gathering
from maskbench_core.sweeps.sources.protocol import Fields, Gathered, Source, sent


class ElfKeys(Document):
    elf: Line | None = None
    call: Line | None = None

    def prebuilt(self, file: str) -> Prebuilt:
        return Prebuilt(file=file, call=self.call)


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
        raise BadInputError(f"{analysis_title} needs a family or a function", key="elf")

    @staticmethod
    def keys_of(spec: RunSpec) -> Fields | None:
        image = spec.prebuilt
        return {"elf": image.file, **image.model_dump(exclude={"file"})} if image else None

    @staticmethod
    def origin_of(spec: RunSpec) -> list[str]:
        return [spec.prebuilt.file] if spec.prebuilt else []
