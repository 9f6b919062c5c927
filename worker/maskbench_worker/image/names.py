"""Finds what the user names in an image: a symbol, or an address in hexadecimal."""

import re

from maskbench_core.errors import BadInputError, unknown
from maskbench_worker.image.elf import Image, Symbol

_ADDRESS = re.compile(r"0[xX][0-9a-fA-F]{1,8}")


def function_address(image: Image, name: str, source: str | None = None) -> int:
    if not _ADDRESS.fullmatch(name):
        return _symbol(image, name, source, is_code=True).address
    if not image.read(address := int(name, 16) & ~1, 2):
        raise BadInputError(f"{'has' if source else 'there is'} no code at {address:#010x}", source=source)
    return address


def variable(image: Image, name: str) -> Symbol:
    """Its size is 0 where the image does not say it, as is usual in assembly."""
    if _ADDRESS.fullmatch(name):
        return Symbol(name, int(name, 16), 0, is_code=False, is_typed=False, binding=0, section_end=0)
    return _symbol(image, name, None, is_code=False)


def address_of(image: Image, name: str) -> int:
    """Of a function or a variable, as C takes it."""
    if name in image.symbols and image.symbols[name].is_code:
        return function_address(image, name) | 1
    return variable(image, name).address


def _symbol(image: Image, name: str, source: str | None, *, is_code: bool) -> Symbol:
    def refusal(message: str) -> BadInputError:
        return BadInputError(message if source else f"the image {message}", source=source)

    kind = "function" if is_code else "variable"
    if not image.all_symbols:
        raise refusal(
            f"is stripped, so {name!r} cannot be found; use the unstripped file, or give an address"
        )
    if name not in image.symbols:
        if clones := sorted(each for each in image.symbols if each.startswith(f"{name}.")):
            why = "which the compiler has specialised" if is_code else "since it is static; name one of those"
            raise refusal(f"has {name!r} only as {', '.join(clones)}, {why}")
        others = image.functions if is_code else [each for each in image.all_symbols if not each.is_code]
        raise BadInputError(unknown(kind, name, {each.name for each in others}), source=source)
    symbol = image.symbols[name]
    if symbol.is_code != is_code:
        raise refusal(f"has {name!r} as {'data' if is_code else 'code'}, not as a {kind}")
    namesakes = sorted(
        {each.address for each in image.all_symbols if (each.name, each.is_code) == (name, is_code)}
    )
    if symbol.is_local and len(namesakes) > 1:
        addresses = ", ".join(f"{address:#010x}" for address in namesakes)
        raise refusal(f"has {len(namesakes)} static {kind}s named {name!r}; give one address: {addresses}")
    return symbol
