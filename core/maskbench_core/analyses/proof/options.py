"""The `verify` table of a bench."""

from typing import Annotated, Any, ClassVar

from pydantic import Field, model_validator

from maskbench_core.analyses.leakage.report import MODELS, FirmwareModel, Model
from maskbench_core.analyses.proof.report import NOTIONS, AskedProof, Notion
from maskbench_core.analyses.secret_options import MAX_SECRETS, SecretConfig
from maskbench_core.model import Document, key_error
from maskbench_core.reading import values
from maskbench_core.reading.fields import Integer, Symbols, one_of, typed_as

_DEFAULT = AskedProof()


def _order(value: Any) -> int:
    if (order := values.integer(value)) < 1:
        raise ValueError("must be 1 or more: at order 0 there is no probe, and so nothing to prove")
    return order


def _models(value: Any) -> list[Model]:
    chosen = values.choices(value, "model", ("all", *MODELS))
    return [each for each in MODELS if each in chosen or "all" in chosen]


class ProofConfig(Document):
    """The fields of an AskedProof, as people type them."""

    key_synonyms: ClassVar[dict[str, str]] = {"model": "models", "output": "outputs"}

    notion: Annotated[Notion, one_of("notion", NOTIONS)] | None = None
    order: Annotated[int, typed_as(_order, int | str)] | None = None
    models: Annotated[list[FirmwareModel], typed_as(_models, str | list[str])] = _DEFAULT.models
    outputs: Annotated[list[SecretConfig], Field(max_length=MAX_SECRETS)] = []
    public: Symbols = []
    max_seconds: Annotated[Integer, Field(ge=1, le=1_000_000)] = _DEFAULT.max_seconds

    @model_validator(mode="before")
    @classmethod
    def _true_means_the_defaults(cls, raw: Any) -> Any:
        return {} if raw is True else raw

    @model_validator(mode="after")
    def _outputs_are_shared(self) -> "ProofConfig":
        for each in self.outputs:
            if each.masking == "plain":
                message = (
                    f"{each.symbol} is plain, and an output has shares; name an unmasked one in `public`"
                )
                raise key_error("outputs", message)
        return self
