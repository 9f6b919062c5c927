"""Says what probes see, in terms of shares and masks."""

from maskbench_core.analyses.proof.report import Sighting
from maskbench_worker.analyses.places import Places
from maskbench_worker.analyses.proof import abi
from maskbench_worker.analyses.proof.abi import Op, Taint
from maskbench_worker.analyses.proof.call import SymbolicCall

_SIGNS = {
    Op.AND: "&",
    Op.OR: "|",
    Op.XOR: "^",
    Op.ADD: "+",
    Op.SUB: "-",
    Op.MUL: "*",
    Op.LSL: "<<",
    Op.LSR: ">>",
}
_ASSOCIATIVE = (Op.AND, Op.OR, Op.XOR, Op.ADD)
_MOST_OPERATIONS = 12
_ONES = 0xFFFFFFFF


class _TooLongError(Exception):
    pass


class Sights:
    def __init__(self, call: SymbolicCall, places: Places) -> None:
        self._call, self._places = call, places
        self._operations = 0

    def of(self, number: int) -> Sighting:
        probe = self._call.prover.listed("probes", number)
        origin = self._call.prover.listed("origins", probe["origin"])
        words = dict.fromkeys(int(probe[side]) for side in ("old", "new") if probe[side])
        return Sighting(**dict(self._places.probe(origin)), sees=", then ".join(map(self._text, words)))

    def _text(self, number: int) -> str:
        self._operations = 0
        try:
            return self._formula(number, None)
        except _TooLongError:
            word, index = (self._call.prover.listed(name, number) for name in ("words", "indices"))
            if index < abi.NO_INDEX:
                return f"a word of share index {index}"
            if not word["taint"] & Taint.SHARE:
                return "a word made of masks"
            return "a public word" if index == abi.NO_INDEX else "a word made of several share indices"

    def _formula(self, number: int, within: Op | None) -> str:
        word = self._call.prover.listed("words", number)
        op, a, b = Op(word["op"]), int(word["a"]), int(word["b"])
        if not word["varying"]:
            return f"{word['bits']:#x}" if word["bits"] > 32 else str(word["bits"])
        if op < Op.AND:
            return self._call.inputs.name(a) if op == Op.SHARE else f"mask{a}" if op == Op.MASK else "public"
        self._operations += 1
        if self._operations > _MOST_OPERATIONS:
            raise _TooLongError
        if op not in _SIGNS:
            return f"{op.name.lower()}({self._formula(a, None)}, {self._formula(b, None)})"
        if (right := self._formula(b, op)) == hex(_ONES) and op == Op.XOR:
            return f"~{self._formula(a, Op.CONSTANT)}"
        text = f"{self._formula(a, op)} {_SIGNS[op]} {right}"
        return text if within is None or (within == op and op in _ASSOCIATIVE) else f"({text})"
