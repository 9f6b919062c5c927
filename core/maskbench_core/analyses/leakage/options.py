"""The `leakage` table of a bench."""

import math
import re
from typing import Annotated, Any, ClassVar, get_args

from pydantic import BeforeValidator, Field, model_validator

from maskbench_core.analyses.leakage import report
from maskbench_core.analyses.leakage.report import HARDWARE_MODELS, MODELS, AskedTest, Classes, Fixed, Model
from maskbench_core.errors import BadInputError
from maskbench_core.model import Document
from maskbench_core.reading import values
from maskbench_core.reading.fields import Integer, Symbols, one_of

_DEFAULT = AskedTest()
#: Compiled here, since Pydantic's own engine takes over a tenth of a second for them at every start.
_FUNCTION = re.compile(r"^\s*([A-Za-z_][\w.$]{0,127}|0[xX][0-9a-fA-F]{1,8})\s*$")
_REGISTERS = re.compile(r"^\s*[\w.*?\[\]]{1,200}\s*$")


def _traces(value: Any) -> int:
    traces = values.integer(value)
    if traces < report.MIN_TRACES:
        raise ValueError(f"{traces:,} traces are too few for a t-test, which needs {report.MIN_TRACES}")
    if traces > report.MAX_TRACES:
        raise ValueError(f"{traces:,} traces are more than the limit of {report.MAX_TRACES:,}")
    return traces


def _models(value: Any) -> list[Model]:
    chosen = values.choices(value, "model", ("all", *MODELS, *HARDWARE_MODELS))
    return list(MODELS) if "all" in chosen else [each for each in get_args(Model) if each in chosen]


def _noise(value: Any) -> float:
    text = values.decimal(value)
    try:
        noise = float(text)
    except ValueError:
        noise = math.nan
    if not 0 <= noise <= report.MAX_NOISE:
        raise ValueError(f"must be a number from 0 to {report.MAX_NOISE}")
    return noise


class LeakageConfig(Document):
    """The fields of an AskedTest, as people type them."""

    key_synonyms: ClassVar[dict[str, str]] = {"model": "models", "order": "test_order"}

    traces: Annotated[int, BeforeValidator(_traces, json_schema_input_type=int | str)] = _DEFAULT.traces
    test_order: Annotated[Integer, Field(ge=1, le=report.MAX_TEST_ORDER)] | None = None
    models: Annotated[list[Model], BeforeValidator(_models, json_schema_input_type=str | list[str])] = (
        _DEFAULT.models
    )
    window: Annotated[Integer, Field(ge=0, le=report.MAX_WINDOW)] | None = None
    noise: Annotated[float, BeforeValidator(_noise, json_schema_input_type=float | str)] = _DEFAULT.noise
    classes: Annotated[Classes, one_of("classes", get_args(Classes))] = _DEFAULT.classes
    fixed: Annotated[Fixed, one_of("fixed secret", get_args(Fixed))] = "both"
    within: Annotated[str, Field(pattern=_FUNCTION)] | None = None
    public: Symbols = []
    export: bool = False
    max_seconds: Annotated[Integer, Field(ge=1, le=1_000_000)] = _DEFAULT.max_seconds
    without_register: Annotated[str, Field(pattern=_REGISTERS)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _true_means_the_defaults(cls, raw: Any) -> Any:
        return {} if raw is True else raw

    def test(self) -> AskedTest:
        """Of firmware."""
        if self.without_register:
            raise BadInputError("is for the rtl target", key="leakage.without_register")
        within = self.within and self.within.strip()
        return AskedTest.model_validate(
            self.model_dump() | {"within": within, "models": self._models_among(MODELS)}
        )

    def test_of_hardware(self) -> AskedTest:
        if self.within:
            raise BadInputError("names a function, and hardware has none", key="leakage.within")
        if self.public:
            raise BadInputError("names functions and symbols, and hardware has none", key="leakage.public")
        is_all = self.models == list(MODELS)
        models = list(HARDWARE_MODELS) if is_all else self._models_among(HARDWARE_MODELS)
        if self.without_register and "glitch" not in models:
            raise BadInputError("goes with the model glitch", key="leakage.without_register")
        if "toggle" in models and not self.without_register:
            return AskedTest.model_validate(self.model_dump() | {"models": models})
        if (self.test_order or 1) > 1 or self.export:
            key, fault = ("export", "makes no traces") if self.export else ("test_order", "is of order 1")
            raise BadInputError(f"the check with glitch-extended probes {fault}", key=f"leakage.{key}")
        return AskedTest(
            models=["glitch"], without_register=self.without_register and self.without_register.strip()
        )

    def _models_among(self, offered: tuple[Model, ...]) -> list[Model]:
        if models := [model for model in self.models if model in offered]:
            return models
        raise BadInputError(f"this target's models are {', '.join(offered)}", key="leakage.models")
