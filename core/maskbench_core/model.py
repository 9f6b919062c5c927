"""The base of every record that crosses a process or network boundary."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Immutable, and tolerant of fields that a later release adds."""

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


class Document(BaseModel):
    """Something a person writes, where an unknown key is a mistake."""

    model_config = ConfigDict(frozen=True, extra="forbid")
