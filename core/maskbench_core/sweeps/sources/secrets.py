"""The keys that tell an analysis what is secret in the user's code."""

from typing import Annotated

from pydantic import Field

from maskbench_core.analyses.secret_options import MAX_SECRETS, SecretConfig
from maskbench_core.analyses.secrets import Secret
from maskbench_core.errors import BadInputError
from maskbench_core.model import Document
from maskbench_core.reading.fields import Symbol, Symbols
from maskbench_core.sweeps.sources.protocol import Fields


class SecretKeys(Document):
    secrets: Annotated[list[SecretConfig], Field(max_length=MAX_SECRETS)] = []
    setup: Symbol | None = None
    masks: Symbols = []

    def secret_fields(self) -> Fields:
        """As a spec's code has them."""
        secrets = [Secret(**secret.model_dump()) for secret in self.secrets]
        return {"secrets": secrets, "setup": self.setup, "masks": self.masks}

    def require_secrets(self, analysis_title: str) -> None:
        if not self.secrets:
            raise BadInputError(f"{analysis_title} needs to know the function's secrets", key="secrets")
