"""The `leakage` table of a bench."""

import math
from typing import Annotated, Any, ClassVar, get_args

from pydantic import BeforeValidator, Field, model_validator

from maskbench_core import leakage, values
from maskbench_core.errors import unknown
from maskbench_core.leakage import MODELS, Classes, Fixed, LeakageTest, Model
from maskbench_core.model import Document

_DEFAULT = LeakageTest()


def _traces(value: Any) -> int:
    traces = values.integer(value)
    if traces < leakage.MIN_TRACES:
        raise ValueError(f"{traces:,} traces are too few for a t-test, which needs {leakage.MIN_TRACES}")
    if traces > leakage.MAX_TRACES:
        raise ValueError(f"{traces:,} traces are more than the limit of {leakage.MAX_TRACES:,}")
    return traces


def _models(value: Any) -> list[Model]:
    chosen = values.choices(value, "model", ("all", *MODELS))
    return [model for model in MODELS if model in chosen or "all" in chosen]


def _noise(value: Any) -> float:
    try:
        noise = float(values.name(value).replace(",", "."))
    except ValueError:
        noise = math.nan
    if not 0 <= noise <= leakage.MAX_NOISE:
        raise ValueError(f"must be a number from 0 to {leakage.MAX_NOISE}")
    return noise


def _one_of(kind: str, literal: Any) -> BeforeValidator:
    def parse(value: Any) -> str:
        if (name := values.name(value)) not in get_args(literal):
            raise ValueError(unknown(kind, name, get_args(literal)))
        return name

    return BeforeValidator(parse)


Integer = Annotated[int, BeforeValidator(values.integer, json_schema_input_type=int | str)]


class LeakageConfig(Document):
    """The fields of a LeakageTest, as people type them."""

    key_synonyms: ClassVar[dict[str, str]] = {"model": "models", "order": "test_order"}

    traces: Annotated[int, BeforeValidator(_traces, json_schema_input_type=int | str)] = _DEFAULT.traces
    test_order: Annotated[Integer, Field(ge=1, le=leakage.MAX_TEST_ORDER)] = _DEFAULT.test_order
    models: Annotated[list[Model], BeforeValidator(_models, json_schema_input_type=str | list[str])] = (
        _DEFAULT.models
    )
    window: Annotated[Integer, Field(ge=0, le=leakage.MAX_WINDOW)] = _DEFAULT.window
    noise: Annotated[float, BeforeValidator(_noise, json_schema_input_type=float | str)] = _DEFAULT.noise
    classes: Annotated[Classes, _one_of("classes", Classes)] = _DEFAULT.classes
    fixed: Annotated[Fixed, _one_of("fixed secret", Fixed)] = _DEFAULT.fixed
    within: Annotated[str, Field(pattern=r"^\s*[A-Za-z_][\w.$]{0,127}\s*$")] | None = None
    export: bool = False
    max_seconds: Annotated[Integer, Field(ge=1, le=1_000_000)] = _DEFAULT.max_seconds

    @model_validator(mode="before")
    @classmethod
    def _true_means_the_defaults(cls, raw: Any) -> Any:
        return {} if raw is True else raw

    def test(self) -> LeakageTest:
        return LeakageTest(**self.model_dump() | {"within": self.within and self.within.strip()})
