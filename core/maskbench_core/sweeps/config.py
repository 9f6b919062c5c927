"""The config of a sweep, from TOML or JSON, reduced to one spelling of each value."""

import base64
import binascii
import re
import unicodedata
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, field_validator, model_validator

from maskbench_core.analyses.leakage.options import LeakageConfig
from maskbench_core.chips.boards import MAX_REPEATS
from maskbench_core.model import Document, key_error
from maskbench_core.reading import values
from maskbench_core.reading.attachments import check_files, is_path
from maskbench_core.reading.flags import check_flag, optimisation_level
from maskbench_core.reading.limits import MAX_CYCLES, MAX_NAME_LENGTH, MAX_RUNS, MAX_SHARES
from maskbench_core.reading.text import read_toml, validate
from maskbench_core.records.specs import TargetName, ToolchainName
from maskbench_core.sweeps.budgets import Budget

DEFAULT_PROFILE = "stm32l4r5"
DEFAULT_SHARES = (2, 3, 4)

Scalar = int | float | str
Loose = Scalar | list[Scalar]


def _typed(parse: Callable[[Any], Any], accepts: Any = Loose) -> BeforeValidator:
    return BeforeValidator(parse, json_schema_input_type=accepts)


def _table(parse_key: Callable[[Any], str], parse_value: Callable[[Any], Any]) -> BeforeValidator:
    def parse(table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        parsed = {}
        for typed, value in table.items():
            try:
                key = parse_key(typed)
                if key in parsed:
                    raise ValueError("is given twice")
                parsed[key] = parse_value(value)
            except ValueError as error:
                raise key_error(str(typed), str(error)) from None
        return parsed

    return _typed(parse, dict[str, Loose])


def _identifier(text: Any) -> str:
    if not isinstance(text, str) or not re.fullmatch(r"[A-Za-z_]\w{0,127}", text.strip(), re.ASCII):
        raise ValueError(f"{str(text)[:40]!r} is not a C identifier")
    return text.strip()


def _define_value(value: Any) -> str:
    text = str(int(value) if isinstance(value, bool) else value)
    if not isinstance(value, Scalar) or not text.isprintable() or len(text) > MAX_NAME_LENGTH:
        raise ValueError(f"must be a number or one line of at most {MAX_NAME_LENGTH} characters")
    return text


def _profiles(value: Any) -> list[str]:
    """Names of built-in profiles, or paths of TOML files."""
    typed = [
        part for text in values.texts(value) for part in ([text] if is_path(text) else values.names(text))
    ]
    return values.unique(typed) or values.names([])


def _flags(value: Any) -> list[str]:
    return [check_flag(flag) for text in values.texts(value) for flag in text.split()]


def _printable(text: str) -> str:
    if any(unicodedata.category(each) in ("Cc", "Cs", "Zl", "Zp") for each in text.replace("\t", " ")):
        raise ValueError("must be one line of printable text")
    return text.strip()


def _decode(contents: Any) -> Any:
    try:
        return base64.b64decode(contents, validate=True) if isinstance(contents, str) else contents
    except (binascii.Error, ValueError):
        raise ValueError("is not valid base64") from None


Names = Annotated[list[str], _typed(values.names)]
Texts = Annotated[list[str], _typed(values.texts, str | list[str])]
Line = Annotated[str, Field(max_length=1000), AfterValidator(_printable)]
Identifier = Annotated[str, _typed(_identifier, str)]
Integer = Annotated[int, _typed(values.integer, int | str)]
FileContents = Annotated[
    bytes, _typed(_decode, str), PlainSerializer(lambda data: base64.b64encode(data).decode(), str, "json")
]


class SecretConfig(Document):
    symbol: Identifier
    masking: Annotated[Literal["boolean", "arithmetic"], _typed(values.name, str)] = "boolean"
    words: Annotated[Integer, Field(ge=1, le=1 << 16)] = 1
    modulus: Annotated[Integer, Field(ge=2, le=1 << 32)] | None = None


class Bench(Document):
    """The product of its axes, for catalogue families, the user's `function` or a prebuilt `elf`."""

    key_synonyms: ClassVar[dict[str, str]] = {"bind": "bindings", "variant_folder": "variant_folders"}

    family: Names | None = None
    #: None means all.
    variants: Names | None = None
    shares: Annotated[list[int], _typed(lambda value: values.integers(value, 1, MAX_SHARES))] | None = None
    orders: Annotated[list[int], _typed(lambda value: values.integers(value, 0, MAX_SHARES - 1))] | None = (
        None
    )
    params: Annotated[dict[str, list[int | str]], _table(values.parameter_name, values.parameter_values)] = {}
    bindings: Annotated[dict[str, list[str]], _table(values.name, values.names)] = {}
    profile: Annotated[list[str], _typed(_profiles, str | list[str])] = [DEFAULT_PROFILE]
    rng: Annotated[list[str], _typed(values.rngs)] = ["trng"]
    toolchain: (
        Annotated[
            list[ToolchainName],
            _typed(lambda value: values.choices(value, "toolchain", get_args(ToolchainName))),
        ]
        | None
    ) = None
    target: Annotated[
        list[TargetName], _typed(lambda value: values.choices(value, "target", get_args(TargetName)))
    ] = ["emulator"]
    opt: (
        Annotated[
            list[str], _typed(lambda value: values.unique(map(optimisation_level, values.names(value))))
        ]
        | None
    ) = None
    flags: Annotated[list[str], _typed(_flags, str | list[str])] = []
    seed: Annotated[list[int], _typed(lambda value: values.integers(value, 0, (1 << 31) - 1))] = [1]
    max_cycles: Annotated[Integer, Field(ge=1, le=MAX_CYCLES)] | None = None
    #: On a board, how often the call is timed.
    repeats: Annotated[Integer, Field(ge=1, le=MAX_REPEATS)] | None = None
    vectors: Line | None = None
    leakage: LeakageConfig | None = None
    #: On the rtl target, false leaves out Yosys, and so the area.
    synthesis: bool = True
    #: The user's variants, each of which joins the family that its manifest names.
    variant_folders: Texts = []
    #: A tree like maskbench's own `firmware/`, whose sources and manifests replace the installed ones.
    firmware: Line | None = None

    function: Identifier | None = None
    sources: Texts = []
    includes: Texts = []
    defines: Annotated[dict[str, str], _table(_identifier, _define_value)] = {}
    secrets: list[SecretConfig] = []

    elf: Line | None = None
    call: Line | None = None

    @property
    def share_counts(self) -> list[int]:
        if self.orders is not None:
            return [order + 1 for order in self.orders]
        return self.shares or ([1] if self.elf else list(DEFAULT_SHARES))

    @model_validator(mode="before")
    @classmethod
    def _join_dotted_bindings(cls, raw: Any) -> Any:
        """TOML reads `add.and = "isw"` as nested tables."""

        def joined(table: dict[str, Any], prefix: str, depth: int) -> dict[str, Any]:
            flat: dict[str, Any] = {}
            for key, value in table.items():
                nested = isinstance(value, dict) and depth < 8
                flat |= joined(value, f"{prefix}{key}.", depth + 1) if nested else {f"{prefix}{key}": value}
            return flat

        if not isinstance(raw, dict):
            return raw
        return {
            key: joined(value, "", 0)
            if str(key).lower().startswith("bind") and isinstance(value, dict)
            else value
            for key, value in raw.items()
        }

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        kinds = [kind for kind in KEYS_OF_KIND if getattr(self, kind)]
        if len(kinds) != 1:
            raise key_error(kinds[-1] if kinds else "family", "give exactly one of family, function and elf")
        for kind, keys in KEYS_OF_KIND.items():
            for key in keys:
                if getattr(self, key) and key not in KEYS_OF_KIND[kinds[0]]:
                    raise key_error(key, f"goes with {kind}, not with {kinds[0]}")
        if self.function and not self.sources:
            raise key_error("sources", "is required with function")
        if self.shares and self.orders and set(self.shares) != set(self.share_counts):
            raise key_error(
                "shares",
                f"shares {values.compact(self.shares)} contradict orders {values.compact(self.orders)}; "
                "the order is the number of shares minus 1, and one of the two is enough",
            )
        if sum(flag.startswith("-O") for flag in self.flags) + bool(self.opt) > 1:
            raise key_error("flags", "give one optimisation level, or sweep several with opt")
        return self


KEYS_OF_KIND = {
    "family": (
        *("variants", "params", "bindings", "vectors", "variant_folders", "firmware"),
        *("toolchain", "opt", "flags"),
    ),
    "function": ("sources", "includes", "defines", "secrets", "toolchain", "opt", "flags"),
    "elf": ("call",),
}


class Config(Document):
    name: Annotated[Line, Field(max_length=MAX_NAME_LENGTH)] = ""
    description: Annotated[str, Field(max_length=4000)] = ""
    bench: Annotated[list[Bench], Field(max_length=MAX_RUNS)]
    #: For `compare` and `track`: what may change, and the release that drift is measured from.
    budget: Annotated[
        list[Budget], Field(max_length=1000), _typed(values.as_list, Budget | list[Budget])
    ] = []
    pinned: Line | None = None
    #: Set by `compare` and `track`. See `RunSpec.tracked`.
    tracked: bool = False
    #: The files that the benches name, in base64 where the config is JSON.
    files: Annotated[dict[str, FileContents], AfterValidator(check_files)] = {}
    #: Where the config came from, for messages.
    _source: str | None = None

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
