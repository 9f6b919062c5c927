"""The service's settings, each with its environment variable."""

import os
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from maskbench_core.errors import BadInputError
from maskbench_core.reading.text import message_of


class Settings(BaseModel):
    """Each field is read from MASKBENCH_ and its name in capitals."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    #: None means SQLite in the data folder.
    database_url: Annotated[str | None, Field(repr=False)] = None
    broker_url: Annotated[str | None, Field(repr=False)] = None
    #: A worker token that the server accepts from its start, for deployments made in one step.
    worker_token: Annotated[str | None, Field(repr=False, min_length=32, pattern=r"^[!-~]+$")] = None
    lease_seconds: Annotated[float, Field(gt=0, le=3600)] = 20
    max_attempts: Annotated[int, Field(ge=1, le=100)] = 5
    run_limit_seconds: Annotated[float, Field(gt=0)] = 3600
    #: Makes the service a shared one: requests need a token.
    require_token: bool = False
    #: Lets workers that cannot confine a compiler take users' code.
    allow_unsandboxed: bool = False

    @classmethod
    def from_environment(cls, **overrides: Any) -> "Settings":
        typed = {name: os.environ.get(f"MASKBENCH_{name.upper()}", "").strip() for name in cls.model_fields}
        try:
            return cls.model_validate({name: value for name, value in typed.items() if value} | overrides)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise BadInputError(message_of(error), key=f"MASKBENCH_{str(error['loc'][0]).upper()}") from None

    @property
    def broker_silence_seconds(self) -> float:
        """Half a lease, yet always several pings long, and never so long that a fault stays hidden."""
        return min(max(self.lease_seconds / 2, 3), 10)

    @property
    def sandbox_required(self) -> bool:
        return not self.allow_unsandboxed
