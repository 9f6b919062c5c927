"""The base of every record that crosses a process or network boundary."""

from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic_core import PydanticCustomError

from maskbench_core.errors import unknown


class Record(BaseModel):
    """Immutable, and tolerant of fields that a later release adds."""

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    def __or__(self, other: Self) -> Self:
        """With the fields that `other` was given."""
        return self.model_copy(update={name: getattr(other, name) for name in other.model_fields_set})


def key_error(key: str, message: str) -> PydanticCustomError:
    """An error about one key, raised by a validator of the table that holds it."""
    return PydanticCustomError("key", "{message}", {"key": key[:80], "message": message})


class Document(BaseModel):
    """Something a person writes: keys may have any case, and an unknown one is a mistake."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    key_synonyms: ClassVar[dict[str, str]] = {}

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        valid = {field.alias or name for name, field in cls.model_fields.items()}
        folded: dict[str, Any] = {}
        for typed, value in raw.items():
            key = str(typed).strip().lower().replace("-", "_")
            key = cls.key_synonyms.get(key, key)
            if key not in valid:
                raise key_error(str(typed), unknown("key", key, valid))
            if key in folded:
                raise key_error(key, "is given twice")
            folded[key] = value
        return folded
