"""The config of a sweep, from TOML or JSON, reduced to one spelling of each value."""

import base64
import binascii
from typing import Annotated, Any, ClassVar, Self, get_args

from pydantic import AfterValidator, Field, PlainSerializer, field_validator, model_validator

from maskbench_core.analyses.leakage.options import LeakageConfig
from maskbench_core.analyses.proof.options import ProofConfig
from maskbench_core.analyses.table import ANALYSES
from maskbench_core.chips.boards import MAX_REPEATS
from maskbench_core.extensions import extended
from maskbench_core.model import Document, key_error
from maskbench_core.reading import values
from maskbench_core.reading.attachments import check_files, is_path
from maskbench_core.reading.fields import Integer, Line, typed_as
from maskbench_core.reading.flags import check_flag, optimisation_level
from maskbench_core.reading.limits import MAX_CYCLES, MAX_NAME_LENGTH, MAX_RUNS, MAX_SHARES
from maskbench_core.reading.text import read_toml, validate
from maskbench_core.records.specs import ToolchainName
from maskbench_core.records.targets import EMULATOR, TARGETS, TargetName
from maskbench_core.sweeps.budgets import Budget
from maskbench_core.sweeps.sources.build import BuildKeys
from maskbench_core.sweeps.sources.family import FamilyKeys
from maskbench_core.sweeps.sources.function import FunctionKeys
from maskbench_core.sweeps.sources.protocol import Source
from maskbench_core.sweeps.sources.scheme import SchemeKeys
from maskbench_core.sweeps.sources.table import SOURCES

DEFAULT_PROFILE = "stm32l4r5"


def _profiles(value: Any) -> list[str]:
    """Names of built-in profiles, or paths of TOML files."""
    typed = [
        part for text in values.texts(value) for part in ([text] if is_path(text) else values.names(text))
    ]
    return values.unique(typed) or values.names([])


def _flags(value: Any) -> list[str]:
    return [check_flag(flag) for text in values.texts(value) for flag in text.split()]


def _decode(contents: Any) -> Any:
    try:
        return base64.b64decode(contents, validate=True) if isinstance(contents, str) else contents
    except (binascii.Error, ValueError):
        raise ValueError("is not valid base64") from None


FileContents = Annotated[
    bytes, typed_as(_decode, str), PlainSerializer(lambda data: base64.b64encode(data).decode(), str, "json")
]


@extended(
    *(each.keys for each in SOURCES.values()), **{name: each.options for name, each in ANALYSES.items()}
)
class Bench(SchemeKeys, BuildKeys, FunctionKeys, FamilyKeys):
    """The product of its axes, for one source of code."""

    key_synonyms: ClassVar[dict[str, str]] = {
        "bind": "bindings",
        "variant_folder": "variant_folders",
        "scheme_folder": "scheme_folders",
    }

    shares: Annotated[list[int], typed_as(lambda value: values.integers(value, 1, MAX_SHARES))] | None = None
    orders: Annotated[list[int], typed_as(lambda value: values.integers(value, 0, MAX_SHARES - 1))] | None = (
        None
    )
    profile: Annotated[list[str], typed_as(_profiles, str | list[str])] = [DEFAULT_PROFILE]
    rng: Annotated[list[str], typed_as(values.rngs)] = ["trng"]
    toolchain: (
        Annotated[
            list[ToolchainName],
            typed_as(lambda value: values.choices(value, "toolchain", get_args(ToolchainName))),
        ]
        | None
    ) = None
    target: Annotated[
        list[TargetName], typed_as(lambda value: values.choices(value, "target", list(TARGETS)))
    ] = [EMULATOR.name]
    opt: (
        Annotated[
            list[str], typed_as(lambda value: values.unique(map(optimisation_level, values.names(value))))
        ]
        | None
    ) = None
    flags: Annotated[list[str], typed_as(_flags, str | list[str])] = []
    seed: Annotated[list[int], typed_as(lambda value: values.integers(value, 0, (1 << 31) - 1))] = [1]
    max_cycles: Annotated[Integer, Field(ge=1, le=MAX_CYCLES)] | None = None
    #: On a board, how often the call is timed.
    repeats: Annotated[Integer, Field(ge=1, le=MAX_REPEATS)] | None = None
    leakage: LeakageConfig | None = None
    verify: ProofConfig | None = None
    #: On the rtl target, false leaves out Yosys, and so the area.
    synthesis: bool = True

    @property
    def code_source(self) -> type[Source[Any]]:
        """The last, since `build` comes with `elf`."""
        return next(each for name, each in reversed(SOURCES.items()) if getattr(self, name))

    @property
    def foreign_keys(self) -> dict[str, str]:
        """Those that mean nothing to its source of code, each with a source that has it."""
        own = self.code_source
        keys = {
            key: name
            for name, each in reversed(SOURCES.items())
            for key in each.keys.model_fields
            if key not in own.keys.model_fields
        }
        return keys | ({} if own.is_compiled else dict.fromkeys(("toolchain", "opt", "flags"), "family"))

    @property
    def share_counts(self) -> list[int]:
        if self.orders is not None:
            return [order + 1 for order in self.orders]
        return self.shares or (list(self.code_source.default_shares) if self.code_source.is_compiled else [1])

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.build and not self.elf:
            raise key_error("elf", "is required with build, and names the file that the build writes")
        names = [name for name in SOURCES if name != "build"]
        chosen = [name for name in names if getattr(self, name)]
        if len(chosen) != 1:
            *first, last = names
            message = f"give exactly one of {', '.join(first)} and {last}"
            raise key_error(chosen[-1] if chosen else "family", message)
        for key, owner in self.foreign_keys.items():
            if getattr(self, key):
                raise key_error(key, f"goes with {owner}, not with {chosen[0]}")
        if self.function and not self.sources:
            raise key_error("sources", "is required with function")
        if self.elf and self.secrets and not (self.shares or self.orders):
            raise key_error("shares", "is required with secrets, since an image does not say how many it has")
        if self.shares and self.orders and set(self.shares) != set(self.share_counts):
            raise key_error(
                "shares",
                f"shares {values.compact(self.shares)} contradict orders {values.compact(self.orders)}; "
                "the order is the number of shares minus 1, and one of the two is enough",
            )
        if sum(flag.startswith("-O") for flag in self.flags) + bool(self.opt) > 1:
            raise key_error("flags", "give one optimisation level, or sweep several with opt")
        return self


class Config(Document):
    name: Annotated[Line, Field(max_length=MAX_NAME_LENGTH)] = ""
    description: Annotated[str, Field(max_length=4000)] = ""
    bench: Annotated[list[Bench], Field(max_length=MAX_RUNS)]
    #: For `compare` and `track`: what may change, and the release that drift is measured from.
    budget: Annotated[
        list[Budget], Field(max_length=1000), typed_as(values.as_list, Budget | list[Budget])
    ] = []
    pinned: Line | None = None
    #: Set by `compare` and `track`. See `RunSpec.tracked`.
    tracked: bool = False
    #: The files that the benches name, in base64 where the config is JSON.
    files: Annotated[dict[str, FileContents], AfterValidator(check_files)] = {}
    #: Where the config came from, for messages.
    _source: str | None = None
    #: For its build commands. It is no field, so that no upload, bundle or stored job can bring one.
    _checkout: dict[str, bytes] = {}

    @property
    def checkout(self) -> dict[str, bytes]:
        return self._checkout

    def with_checkout(self, checkout: dict[str, bytes]) -> Self:
        copy = self.model_copy()
        copy._checkout = checkout
        return copy

    @property
    def source(self) -> str | None:
        return self._source

    @model_validator(mode="before")
    @classmethod
    def _has_a_bench(cls, raw: Any) -> Any:
        if isinstance(raw, dict) and {str(key).lower() for key in raw} <= {"name", "description", "files"}:
            raise key_error("bench", "the config has no [[bench]], so the sweep has no runs")
        return raw

    @field_validator("bench", mode="before", json_schema_input_type=Bench | list[Bench])
    @classmethod
    def _one_or_many(cls, bench: Any) -> Any:
        if bench == []:
            raise ValueError("is empty, so the sweep has no runs")
        return [bench] if isinstance(bench, dict) else bench


def parse_config(raw: Any, source: str | None = None) -> Config:
    config = validate(Config, raw, source)
    config._source = source
    return config


def read_config(data: bytes, source: str | None = None) -> Config:
    """From the bytes of a TOML file. The files that it names are not read."""
    return parse_config(read_toml(data, source), source)
