"""Finds the commas that may be part of a number as well as lie between two."""

import re
from collections.abc import Iterator

#: A semicolon, or a comma beside a space, is never part of a number.
_PLAIN_SEPARATOR = re.compile(r";|\s,|,\s")
_IN_THOUSANDS = re.compile(r"(?<![\da-fx_])(?<!\d\.)[1-9]\d{0,2}(?:,\d{3})+(?![\d_])")
_WITH_DECIMAL_COMMA = re.compile(r"((?:[a-z]+,)*)(\d{1,9}(?:\.\d{3})?),(\d{1,9})((?:,[a-z]+)*)")
_NUMBER = re.compile(r"(\d{1,30})(?:\.\d+)?")


def refuse_ambiguous(text: str, most: int, *, has_decimals: bool = False) -> None:
    """Raises ValueError with each way to write what may be meant. Nobody means a number above `most`."""
    for piece in map(str.strip, _PLAIN_SEPARATOR.split(text)):
        readings = [*_with_thousands(piece, most), *(_with_decimals(piece) if has_decimals else ())]
        if readings:
            as_list = re.sub(r",0*(?=\d)|,", ", ", piece)
            ways = ", ".join(f'"{spelling[:60]}" if {meaning}' for spelling, meaning in readings)
            raise ValueError(
                f'the comma in {piece[:60]!r} is ambiguous: write {ways}, or "{as_list[:60]}" for a list'
            )


def without_thousands(text: str) -> str:
    return _IN_THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)


def _numbers(text: str) -> list[int]:
    return [int(digits) for digits in _NUMBER.findall(text)]


def _rises(text: str) -> bool:
    return _numbers(text) == sorted(_numbers(text))


def _with_thousands(piece: str, most: int) -> Iterator[tuple[str, str]]:
    if (joined := without_thousands(piece)) == piece:
        return
    # No item of a list is written 024.
    is_padded = any(",0" in number for number in _IN_THOUSANDS.findall(piece))
    # Commas in both roles are suspected only where that puts a list in order, as in 512,1,500.
    is_likely = "," not in joined or (_rises(joined) and not _rises(piece))
    if is_padded or (is_likely and max(_numbers(joined)) <= most):
        yield joined.replace(",", ", "), "it separates thousands"


def _with_decimals(piece: str) -> Iterator[tuple[str, str]]:
    if found := _WITH_DECIMAL_COMMA.fullmatch(piece):
        before, whole, fraction, after = found.groups()
        if not (before or after) or not _rises(piece):
            spelling = f"{before}{whole.replace('.', '')}.{fraction}{after}"
            yield spelling.replace(",", ", "), "it is a decimal comma"
