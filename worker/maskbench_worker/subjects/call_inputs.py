"""Where the secrets, the masks and the arguments of the user's call lie in its image, and what they get."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Self

import numpy as np
from numpy.typing import NDArray

from maskbench_core.analyses.secrets import Secret
from maskbench_core.errors import BadInputError, blaming
from maskbench_core.records.specs import RunSpec
from maskbench_core.workloads import layouts
from maskbench_core.workloads.sharings import sharing_of
from maskbench_worker.image.arrays import array_shape
from maskbench_worker.image.elf import Image, Symbol
from maskbench_worker.image.names import address_of, function_address, variable
from maskbench_worker.subjects.subject import Loaded

#: One for each byte.
Addresses = NDArray[np.uint32]


@dataclass(frozen=True)
class PlacedInputs:
    shares: int
    #: In the order of `layouts.offsets`.
    secrets: dict[Secret, Addresses]
    masks: list[Symbol]
    are_masks_zero: bool
    setup: int | None
    #: For r0 and up.
    arguments: list[int]

    @classmethod
    def of(cls, spec: RunSpec, loaded: Loaded) -> Self:
        """Raises BadInputError for what the image does not have, or has no room for."""
        declared, image = spec.call_inputs, loaded.image
        assert declared
        with blaming("secrets"):
            secrets = [(each, addresses_of(each, spec.shares, loaded)) for each in declared.secrets]
        with blaming("masks"):
            masks = [sized_in_ram(name, loaded) for name in declared.masks]
        with blaming("secrets"):
            _check_apart(
                [(each.name, addresses) for each, addresses in secrets]
                + [
                    (f"{each.name} in `masks`", np.arange(each.address, each.end, dtype=np.uint32))
                    for each in masks
                ]
            )
        with blaming("setup"):
            setup = function_address(image, declared.setup) if declared.setup else None
        with blaming("arguments"):
            arguments = [
                _argument(each, image) for each in (spec.prebuilt.arguments if spec.prebuilt else [])
            ]
        return cls(spec.shares, dict(secrets), masks, spec.rng == "zero", setup, arguments)

    def dealt(self, random: Random) -> dict[int, bytes]:
        """Fresh shares of random secrets, and fresh masks, by address."""
        written: dict[int, bytes] = {}
        for secret, addresses in self.secrets.items():
            sharing, count = sharing_of(secret), layouts.stored_shares(secret, self.shares)
            values = (random.randrange(sharing.modulus) for _ in range(layouts.value_count(secret)))
            sharings = np.array([sharing.mask(value, count, random) for value in values], np.uint64)
            written |= runs_of(addresses, layouts.as_bytes(secret, sharings))
        for each in self.masks:
            written[each.address] = bytes(each.size) if self.are_masks_zero else random.randbytes(each.size)
        return written


def sized_in_ram(name: str, loaded: Loaded) -> Symbol:
    symbol = variable(loaded.image, name)
    if not symbol.size:
        raise BadInputError(f"the image does not say how large {name} is; in assembly, give it a .size")
    _check_in_ram(name, symbol.address, symbol.end - 1, loaded)
    return symbol


def why_misdeclared(secret: Secret, shares: int, image: Image) -> str | None:
    """Shares that lie elsewhere than the call reads them are noise to it, in which no test finds a leak."""
    if not layouts.fills_its_symbols(secret):
        return None
    declared, dealt = layouts.as_declared(secret, shares), int(layouts.offsets(secret, shares).max()) + 1
    for symbol in (variable(image, name) for name in secret.symbols):
        if symbol.size > dealt:
            return (
                f"{symbol.name} has {symbol.size:,} bytes, and {declared} has {dealt:,}, so its shares "
                "may not lie where the call reads them; correct `words`, or the array, or say with "
                "`offset = 0` that it holds more"
            )
        if remedy := _against_its_type(secret, shares, image, symbol):
            return remedy
    return None


def _against_its_type(secret: Secret, shares: int, image: Image, symbol: Symbol) -> str | None:
    if secret.masking == "plain" or shares == 1 or not (shape := array_shape(image, symbol.name)):
        return None
    bits, lengths = 8 * shape.element_bytes, shape.lengths
    found = f"{symbol.name} is declared with {bits} bits in {''.join(f'[{each}]' for each in lengths)}"
    if len(secret.symbols) == 1 and len(lengths) > 1:
        expected, other = (lengths[-1], lengths[0]) if secret.interleaved else (lengths[0], lengths[-1])
        if other == shares != expected:
            remedy = "leave out `interleaved`" if secret.interleaved else "set `interleaved = true`"
            return f"{found}, so its shares are its other dimension; {remedy}"
    # Whole Boolean shares that follow one another are the same bytes at any width.
    width_matters = secret.interleaved or secret.rotate or secret.modulus or secret.masking == "arithmetic"
    if width_matters and bits != secret.bits and len(lengths) > (len(secret.symbols) == 1):
        return f"{found}, and the secret has {secret.bits}; set `bits = {bits}`"
    return None


def addresses_of(secret: Secret, shares: int, loaded: Loaded) -> Addresses:
    symbols = [variable(loaded.image, name) for name in secret.symbols]
    if len(symbols) not in (1, shares):
        raise BadInputError(
            f"{secret.symbol} are {len(symbols)} symbols, for {shares} shares; name one for each"
        )
    offsets = layouts.offsets(secret, shares)
    needed = int(offsets.max()) + 1
    for symbol in symbols:
        if 0 < symbol.size < needed:
            raise BadInputError(
                f"{symbol.name} has {symbol.size:,} bytes, and its shares need {needed:,}, as "
                f"{layouts.as_declared(secret, shares)}; correct `shares`, or the secret's `words` or `bits`"
            )
        _check_in_ram(symbol.name, symbol.address + int(offsets.min()), symbol.address + needed - 1, loaded)
    bases = np.array([each.address for each in symbols])[:, None, None]
    return np.asarray((bases + offsets).ravel(), np.uint32)


def _check_in_ram(name: str, first: int, last: int, loaded: Loaded) -> None:
    profile = loaded.profile
    if any(profile.bank_at(each) not in profile.ram for each in (first, last)):
        raise BadInputError(
            f"{name} is not in the RAM of {profile.name}, so nothing can be written to it; is it const?"
        )


def _check_apart(named: list[tuple[str, Addresses]]) -> None:
    for index, (name, addresses) in enumerate(named):
        if len(np.unique(addresses)) < len(addresses):
            raise BadInputError(f"the shares of {name} overlap; correct its strides, which are in bytes")
        for other, theirs in named[:index]:
            if np.isin(addresses, theirs).any():
                raise BadInputError(f"{name} overlaps {other}; name each byte once")


def _argument(typed: str, image: Image) -> int:
    return int(typed) % (1 << 32) if typed.lstrip("-").isdigit() else address_of(image, typed)


def runs_of(addresses: Addresses, data: NDArray[np.uint8]) -> Iterator[tuple[int, bytes]]:
    """Each stretch of consecutive addresses, with its bytes."""
    order = addresses.argsort()
    for part in np.split(order, np.flatnonzero(np.diff(addresses[order]) > 1) + 1):
        yield int(addresses[part[0]]), data[part].tobytes()
