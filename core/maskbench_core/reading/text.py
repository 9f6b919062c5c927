"""Reads text files as people save them, and reports their mistakes by key."""

import codecs
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from json import detect_encoding
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from maskbench_core.errors import BadInputError
from maskbench_core.reading.limits import MAX_CONFIG_BYTES

Model = TypeVar("Model", bound=BaseModel)

# What word processors and web pages put in place of quotes and spaces.
_TYPOGRAPHY = str.maketrans("\u201c\u201d\u201e\u2018\u2019\u00a0\u2009\u202f", '"""\'\'   ', "\u200b\ufeff")


def read_file(path: Path, limit: int) -> bytes:
    """The file's bytes, refused without being read whole if there are more than `limit`."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise BadInputError(f"cannot be read: {reason}", source=str(path)) from None
    check_size(data, limit, str(path))
    return data


def check_size(data: bytes, limit: int, source: str | None) -> None:
    if len(data) > limit:
        raise BadInputError(f"is larger than the limit of {limit:,} bytes", source=source)


def decode_text(data: bytes, source: str | None) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252, with any line ending, as text with LF."""
    if data.startswith(b"version https://git-lfs"):
        raise BadInputError("is a Git LFS pointer; fetch the file itself with `git lfs pull`", source=source)
    encoding = detect_encoding(data)
    # Nothing marks a file as Windows-1252, except that it is not valid UTF-8.
    for each in (encoding, "cp1252") if encoding == "utf-8" else (encoding,):
        with suppress(UnicodeDecodeError):
            if "\0" not in (text := data.decode(each)):
                return re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a"))
    raise BadInputError("is not a text file", source=source)


def without_byte_order_mark(source: bytes) -> bytes:
    """Compilers refuse UTF-16, and assemblers any mark. Other bytes stay, since strings may hold them."""
    is_wide = detect_encoding(source) in ("utf-16", "utf-32")
    return (
        source.decode(detect_encoding(source), "replace").encode()
        if is_wide
        else source.removeprefix(codecs.BOM_UTF8)
    )


def plain_typography(text: str) -> str:
    return text.translate(_TYPOGRAPHY)


def _float(text: str) -> float | str:
    """`2.000` may mean two thousand. As text it is refused where a whole number is due, and not read as 2."""
    return text if re.fullmatch(r"[1-9]\d{0,2}\.000", text) else float(text)


def read_toml(data: bytes, source: str | None) -> dict[str, Any]:
    check_size(data, MAX_CONFIG_BYTES, source)
    text = decode_text(data, source)
    try:
        try:
            return tomllib.loads(text, parse_float=_float)
        except tomllib.TOMLDecodeError:
            # Only now, so that a valid file keeps the typography inside its strings.
            return tomllib.loads(plain_typography(text), parse_float=_float)
    except tomllib.TOMLDecodeError as error:
        raise BadInputError(_explain_syntax(str(error), text), source=source) from None
    except (RecursionError, ValueError):
        raise BadInputError("is not valid TOML: a value is too deep or too long", source=source) from None


def _explain_syntax(error: str, text: str) -> str:
    message = f"is not valid TOML: {error}"
    lines = text.rstrip("\n").split("\n")
    position = re.search(r"at line (\d+)", error)
    line = lines[min(int(position[1]) if position else len(lines), len(lines)) - 1].strip()[:200]
    bare = re.fullmatch(r"""([\w-]+)\s*=\s*([^"'\[\]{}#]+?)\s*(#.*)?""", line)
    if bare and "overwrite" not in error:
        return f'{message}; text and ranges need quotes: {bare[1]} = "{bare[2]}"'
    return f"{message}: {line!r}"


def validate(model: type[Model], raw: Any, source: str | None) -> Model:
    """`raw` as a `model`, or the first mistake in it. Tables in a list count from 1."""
    try:
        return model.model_validate(raw)
    except ValidationError as invalid:
        error = invalid.errors()[0]
    location = [*error["loc"], *([error["ctx"]["key"]] if error["type"] == "key" else [])]
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    message = {"missing": "is required", "model_type": "must be a table", "dict_type": "must be a table"}.get(
        error["type"], message_of(error)
    )
    raise BadInputError(message, key=key or None, source=source)


def message_of(error: Mapping[str, Any]) -> str:
    """Of one of pydantic's errors, in the words of the validator that raised it."""
    return str(error["msg"]).removeprefix("Value error, ")


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def printable(text: str, keep: str = "") -> str:
    """Spells out control characters, other than those in `keep`, so that none can drive a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in keep else ascii(char)[1:-1] for char in text)
