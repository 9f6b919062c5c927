"""The keys that tell an analysis what is secret in the user's code."""

from typing import Annotated, Literal

from pydantic import Field

from maskbench_core.model import Document
from maskbench_core.reading import values
from maskbench_core.reading.fields import Identifier, Integer, typed_as
from maskbench_core.records.specs import Secret
from maskbench_core.sweeps.sources.protocol import Fields


class SecretConfig(Document):
    symbol: Identifier
    masking: Annotated[Literal["boolean", "arithmetic"], typed_as(values.name, str)] = "boolean"
    words: Annotated[Integer, Field(ge=1, le=1 << 16)] = 1
    modulus: Annotated[Integer, Field(ge=2, le=1 << 32)] | None = None


class SecretKeys(Document):
    secrets: list[SecretConfig] = []

    def secret_fields(self) -> Fields:
        """As a spec's code has them."""
        return {"secrets": [Secret(**secret.model_dump()) for secret in self.secrets]}
