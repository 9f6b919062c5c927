"""Metrics and logic depth from Yosys. Each distinct module is synthesised once, and alone."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any

from maskbench_core.records.metrics import Metrics
from maskbench_worker.cache import Entry, turn
from maskbench_worker.circuits import MODEL_VERSION
from maskbench_worker.circuits.design import Design
from maskbench_worker.circuits.netlist import ONE, ZERO, Gates, Kind, Netlist, Use, flatten
from maskbench_worker.failure import RunFailedError
from maskbench_worker.targets.rtl import protection
from maskbench_worker.targets.rtl.yosys import Yosys

#: Nothing is flattened or retimed, so constants and logic cross no module's border and no register.
#: Shift-register, carry and wide-multiplexer cells are off, so that LUTs and flip-flops are all there is.
SCRIPT = """\
read_rtlil design.il
hierarchy -check -top {top}
proc
setattr -set keep 1 t:$dff t:{top}__*
design -save source
techmap
opt_clean
write_json source.json
abc -g AND,OR,XOR
opt_clean
write_json gates.json
design -load source
synth_xilinx -family xc7 -top {top} -nosrl -nocarry -nowidelut -nodsp -noiopad -noclkbuf
json -o luts.json {top} {top}__*
"""
_NETLISTS = ("source.json", "gates.json", "luts.json")
_KINDS = {"$_AND_": Kind.AND, "$_OR_": Kind.OR, "$_XOR_": Kind.XOR, "$_NOT_": Kind.XOR, "$_BUF_": Kind.WIRE}
_LUTS = ("INV", *(f"LUT{inputs}" for inputs in range(1, 7)))

Modules = dict[str, protection.Module]


def area_of(design: Design, yosys: Yosys, check: Callable[[Netlist], None]) -> tuple[Metrics, bool]:
    """And whether it came from the cache. `check` raises if the synthesised gates are wrong."""
    key = hashlib.sha256(json.dumps([design.digest, yosys.version, SCRIPT, MODEL_VERSION]).encode())
    entry = Entry("rtl", key.hexdigest()[:40])
    with turn(entry.path):
        if stored := entry.read():
            return Metrics.model_validate_json(stored[0]), True
        area = _synthesise(design, yosys, check)
        entry.write([area.model_dump_json(exclude_unset=True).encode()])
        return area, False


def _synthesise(design: Design, yosys: Yosys, check: Callable[[Netlist], None]) -> Metrics:
    texts = yosys.run(SCRIPT.format(top=design.name), {"design.il": design.rtlil}, _NETLISTS)
    source, gates, luts = (json.loads(text)["modules"] for text in texts)
    for synthesised in (gates, luts):
        if fault := next(protection.faults(source, synthesised), None):
            raise RunFailedError("build_failed", f"{yosys.version} did not keep the masking: {fault}")
    netlist = flatten({name: _gates(module) for name, module in gates.items()}, design.name)
    check(netlist)
    in_xilinx = _cell_counts(luts, design.name)
    if others := in_xilinx.keys() - {"FDRE", *_LUTS}:
        raise RunFailedError(
            "build_failed", f"{yosys.version} used {', '.join(others)}, which are not counted"
        )
    logic = [Kind.AND, Kind.OR, Kind.XOR]
    return Metrics(
        cells=int((netlist.kinds != Kind.SOURCE).sum()),
        flip_flops=in_xilinx["FDRE"],
        luts=sum(in_xilinx[each] for each in _LUTS),
        logic_depth=int(netlist.depths(netlist.clocked_steps, logic).max()),
    )


def _cell_counts(modules: Modules, top: str) -> Counter[str]:
    @cache
    def within(name: str) -> Counter[str]:
        total: Counter[str] = Counter()
        for kind, count in Counter(cell["type"] for cell in modules[name]["cells"].values()).items():
            inside = within(kind) if kind in modules else {kind: 1}
            total.update({each: number * count for each, number in inside.items()})
        return total

    return within(top)


def _gates(synthesised: protection.Module) -> Gates:
    module = Gates()
    own: dict[Any, int] = {"0": ZERO, "1": ONE}

    def nets(bits: list[Any]) -> list[int]:
        return [own[bit] if bit in own else own.setdefault(bit, module.net()) for bit in bits]

    for name, port in synthesised["ports"].items():
        (module.inputs if port["direction"] == "input" else module.outputs)[name] = nets(port["bits"])
    for name, cell in synthesised["cells"].items():
        pins = {pin: nets(bits) for pin, bits in cell["connections"].items()}
        if protection.is_flip_flop(cell):
            module.gates[pins["Q"][0]] = (Kind.REGISTER, pins["D"][0], pins["D"][0])
        elif cell["type"] in _KINDS:
            module.gates[pins["Y"][0]] = (_KINDS[cell["type"]], pins["A"][0], pins.get("B", [ONE])[0])
        else:
            module.uses.append(Use(name, cell["type"], pins))
    return module
