"""The user's own function, built from its sources."""

from collections.abc import Iterator
from typing import Annotated, Any

from maskbench_core.errors import BadInputError
from maskbench_core.reading import attachments
from maskbench_core.reading.fields import Identifier, Scalar, Texts, identifier, table_of
from maskbench_core.reading.limits import MAX_NAME_LENGTH
from maskbench_core.records.specs import FUNCTION_FAMILY, OwnCode, RunSpec
from maskbench_core.records.targets import Target
from maskbench_core.sweeps.sources.protocol import Fields, Source
from maskbench_core.sweeps.sources.secrets import SecretKeys


def _define_value(value: Any) -> str:
    text = str(int(value) if isinstance(value, bool) else value)
    if not isinstance(value, Scalar) or not text.isprintable() or len(text) > MAX_NAME_LENGTH:
        raise ValueError(f"must be a number or one line of at most {MAX_NAME_LENGTH} characters")
    return text


class FunctionKeys(SecretKeys):
    function: Identifier | None = None
    sources: Texts = []
    includes: Texts = []
    defines: Annotated[dict[str, str], table_of(identifier, _define_value)] = {}


class FunctionSource(Source[FunctionKeys]):
    name, keys, loader = "function", FunctionKeys, "maskbench_worker.subjects.function:load"

    def cases(self, target: Target) -> Iterator[Fields]:
        bench = self.bench
        sources: list[str] = []
        for pattern in bench.sources:
            matches = attachments.matching(pattern, self.files)
            matches = [
                name
                for name in matches
                if name.endswith((*attachments.SOURCE_SUFFIXES, *attachments.LINKED_SUFFIXES))
            ]
            if not matches:
                message = f"{pattern!r} matches no .c, .S or .s file; paths are relative to the config"
                raise BadInputError(message, key="sources")
            sources += [name for name in matches if name not in sources]
        includes = [attachments.normalise(folder) for folder in bench.includes]
        if not all(map(attachments.stays_inside, includes)):
            raise BadInputError("must stay inside the folder of the config", key="includes")
        own_code = OwnCode(
            function=str(bench.function),
            sources=sources,
            includes=includes,
            defines=bench.defines,
            **bench.secret_fields(),
        )
        headers = [name for name in self.files if name.endswith(attachments.HEADER_SUFFIXES)]
        case = {"family": FUNCTION_FAMILY, "variant": own_code.function, "own_code": own_code}
        return (case | {"files": [*sources, *headers], "shares": shares} for shares in self.share_counts)

    def check_secrets(self, analysis_title: str) -> None:
        if not self.bench.secrets:
            raise BadInputError(f"{analysis_title} needs to know the function's secrets", key="secrets")

    @staticmethod
    def keys_of(spec: RunSpec) -> Fields | None:
        return spec.own_code.model_dump() if spec.own_code else None

    @staticmethod
    def origin_of(spec: RunSpec) -> list[str]:
        code = spec.own_code
        assert code
        defines = [f"{name}={value}" for name, value in code.defines.items()]
        return [*code.sources, *(f"{folder}/" for folder in code.includes), *defines]
