"""A masked variable of the user's, as people type it."""

from typing import Annotated, Any, ClassVar, Self, get_args

from pydantic import Field, model_validator

from maskbench_core.analyses.secrets import Masking
from maskbench_core.model import Document, key_error
from maskbench_core.reading import values
from maskbench_core.reading.fields import Integer, one_of, symbols, typed_as

_WIDTHS = (8, 16, 32, 64)
_MAX_DISTANCE = 1 << 24
MAX_SECRETS = 64


def _bits(value: Any) -> int:
    if (bits := values.integer(value)) not in _WIDTHS:
        raise ValueError("is the width of a stored share: 8, 16, 32 or 64; `modulus` bounds its value")
    return bits


class SecretConfig(Document):
    key_synonyms: ClassVar[dict[str, str]] = {"symbols": "symbol"}

    #: Or one for each share.
    symbol: Annotated[str, typed_as(lambda value: ",".join(symbols(value)), str | list[str])] = Field(
        min_length=1
    )
    masking: Annotated[Masking, one_of("masking", get_args(Masking))] = "boolean"
    words: Annotated[Integer, Field(ge=1, le=1 << 16)] = 1
    modulus: Annotated[Integer, Field(ge=2, le=1 << 32)] | None = None
    bits: Annotated[int, typed_as(_bits, int | str)] = 32
    interleaved: bool = False
    offset: Annotated[Integer, Field(ge=0, le=_MAX_DISTANCE)] | None = None
    share_stride: Annotated[Integer, Field(ge=1, le=_MAX_DISTANCE)] | None = None
    word_stride: Annotated[Integer, Field(ge=1, le=_MAX_DISTANCE)] | None = None
    rotate: Annotated[int, Field(ge=-63, le=63), typed_as(values.signed_integer, int | str)] = 0

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.modulus and self.modulus > 1 << self.bits:
            raise key_error("modulus", f"{self.modulus:,} does not fit in {self.bits} bits")
        if self.bits == 64 and (self.modulus or self.masking == "arithmetic"):
            raise key_error("bits", "64 is for full Boolean words; let a `setup` function share any other")
        for key in ("interleaved", "share_stride", "rotate"):
            if getattr(self, key) and self.masking == "plain":
                raise key_error(key, "is about shares, and a plain secret has none")
            if getattr(self, key) and key != "rotate" and "," in self.symbol:
                raise key_error(key, "is about shares in one symbol, and here each has its own")
        if self.masking == "plain" and "," in self.symbol:
            raise key_error("symbol", "a plain secret has one symbol")
        return self
