"""The shares of a call's inputs or outputs, one by one, as the prover takes them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskbench_core.workloads.dealing import Deal, Shared
from maskbench_core.workloads.sharings import WORD_BITS, Boolean
from maskbench_worker.analyses.proof import abi
from maskbench_worker.analyses.proof.abi import Trait
from maskbench_worker.analyses.proof.prover import Records, Words
from maskbench_worker.subjects.call_inputs import Addresses


def _size(part: Shared) -> int:
    return min(part.bits, WORD_BITS) // 8


def _traits(part: Shared) -> Trait:
    sharing, is_plain = part.sharing, part.offsets.shape[1] == 1
    is_full = sharing.modulus.bit_count() == 1
    is_boolean = isinstance(sharing, Boolean) or sharing.modulus == 2
    return Trait(
        Trait.IS_BOOLEAN * is_boolean
        | Trait.HAS_UNIFORM_BITS * (is_boolean or is_full)
        | Trait.TAKES_ANY_BITS * is_full
        | Trait.IS_PLAIN * is_plain
    )


class ShareTable:
    """`locate` gives the address of each of a variable's first so many bytes."""

    def __init__(self, parts: Sequence[Shared], locate: Callable[[str, int], Addresses]) -> None:
        self.parts = parts
        tables, inputs = [], 0
        for part in parts:
            tables.append(self._table(part, locate(part.name, int(part.offsets.max()) + _size(part)), inputs))
            inputs = int(tables[-1]["input"][-1]) + 1
        self.records: Records = np.concatenate([np.empty(0, abi.SHARE), *tables])
        self._ends = np.cumsum([len(each) for each in tables])

    @staticmethod
    def _table(part: Shared, addresses: Addresses, first_input: int) -> Records:
        value, index = np.indices(part.offsets.shape)
        word, half = np.divmod(value, max(part.bits // WORD_BITS, 1))
        turned = index * part.rotate % part.bits
        varying: Any = (1 << (part.sharing.share_bound - 1).bit_length()) - 1
        if part.bits <= WORD_BITS:
            varying = (varying >> turned | varying << part.bits - turned) & (1 << part.bits) - 1
        table = np.zeros(part.offsets.shape, abi.SHARE)
        table["address"], table["bytes"], table["varying"] = addresses[part.offsets], _size(part), varying
        table["input"], table["index"], table["traits"] = first_input + word, index, _traits(part)
        table["width"], table["first_bit"] = part.bits, WORD_BITS * half + turned
        return table.ravel()

    def value_name(self, number: int) -> str:
        """Of the value that this is a share of, such as `x[3]`."""
        at = int(np.searchsorted(self._ends, number, side="right"))
        name = self.parts[at].name
        first = next(index for index, each in enumerate(self.parts) if each.name == name)
        inputs = self.records["input"]
        return f"{name}[{inputs[number] - inputs[self._ends[first - 1] if first else 0]}]"

    def name(self, number: int) -> str:
        """Such as `x[3]#1`, for share 1."""
        record = self.records[number]
        return self.value_name(number) + (f"#{record['index']}" * (not record["traits"] & Trait.IS_PLAIN))

    def words_in(self, deal: Deal) -> Words:
        """By share and trace."""
        columns = []
        for part in self.parts:
            rows = np.ascontiguousarray(deal.shares[part.name])
            words = rows.reshape(len(rows), -1).view(f"<u{_size(part)}")
            columns.append(words[:, part.offsets.ravel() // _size(part)])
        return np.hstack(columns).T.astype(np.uint32, order="C")

    def by_variable(self, flags: NDArray[Any]) -> dict[str, NDArray[np.bool_]]:
        """From a flag for each share, a table for each variable, by share index and value."""
        found: dict[str, NDArray[np.bool_]] = {}
        for part, own in zip(self.parts, np.split(flags != 0, self._ends), strict=False):
            by_share = own.reshape(part.offsets.shape).T
            found[part.name] = np.hstack([found[part.name], by_share]) if part.name in found else by_share
        return found
