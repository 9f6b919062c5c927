"""From a block to RTLIL, and to gates. Both come from Amaranth's netlist, whose module is private."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from amaranth.back import rtlil
from amaranth.hdl import Fragment, _ast, _ir, _nir

from maskbench_worker.circuits.netlist import ONE, ZERO, Gates, Kind, Use
from maskbench_worker.circuits.pipeline import REGISTER_PREFIX, Block

_BITWISE = {"&": Kind.AND, "|": Kind.OR, "^": Kind.XOR}


def elaborate(block: Block, *, is_top: bool) -> tuple[str, Gates]:
    """As `rtlil.convert` does, but keeping the netlist, which takes most of the time."""
    ports = {name: (signal, _ir.PortDirection.Input) for name, signal in block.inputs.items()}
    ports |= {name: (signal, _ir.PortDirection.Output) for name, signal in block.outputs.items()}
    netlist = _ir.build_netlist(Fragment.get(block.module, None), ports, name=block.name)
    text = rtlil.Design(emit_src=False)
    module = text.module(block.name)
    if is_top:
        module.attribute("top", 1)
    checker = rtlil.EmptyModuleChecker(netlist)
    rtlil.ModuleEmitter(module, netlist, netlist.modules[0], _ast.SignalDict(), empty_checker=checker).emit()
    return str(text), _gates(netlist)


def _gates(netlist: Any) -> Gates:
    module = Gates()
    own = {ZERO: ZERO, ONE: ONE}

    def nets(value: Sequence[int]) -> list[int]:
        for net in value:
            if net not in own:
                own[net] = module.net()
        return [own[net] for net in value]

    def outputs(cell: int, start: int, width: int) -> list[int]:
        return nets([_nir.Net.from_cell(cell, bit) for bit in range(start, start + width)])

    def drive(cell: int, kind: Kind, drivers: list[int]) -> None:
        for net, driver in zip(outputs(cell, 0, len(drivers)), drivers, strict=True):
            module.gates[net] = (kind, driver, driver)

    for index, cell in enumerate(netlist.cells):
        if isinstance(cell, _nir.Top):
            module.inputs = {name: outputs(index, *bits) for name, bits in cell.ports_i.items()}
            module.outputs = {name: nets(value) for name, value in cell.ports_o.items()}
        elif isinstance(cell, _nir.Operator):
            drive(index, Kind.WIRE, _operator(module.gate, cell.operator, [*map(nets, cell.inputs)]))
        elif isinstance(cell, _nir.FlipFlop):
            drive(index, Kind.REGISTER, nets(cell.data))
        elif isinstance(cell, _nir.Instance):
            ports = {name: nets(value) for name, value in cell.ports_i.items()}
            ports |= {name: outputs(index, *bits) for name, bits in cell.ports_o.items()}
            module.uses.append(Use(cell.name, cell.type, ports))
        else:
            raise ValueError(f"the generators use no {type(cell).__name__}")
    named = ((signal.name, value) for signal, value in netlist.signals.items())
    module.registers = {name: nets(value) for name, value in named if name.startswith(REGISTER_PREFIX)}
    return module


Gate = Callable[[Kind, int, int], int]


def _operator(gate: Gate, symbol: str, operands: list[list[int]]) -> list[int]:
    def inverted(bits: list[int]) -> list[int]:
        return [gate(Kind.XOR, bit, ONE) for bit in bits]

    match symbol, operands:
        case (("&" | "|" | "^"), [x, y]):
            return [gate(_BITWISE[symbol], *pair) for pair in zip(x, y, strict=True)]
        case "~", [x]:
            return inverted(x)
        case "+", [x, y]:
            return _sum(gate, x, y, ZERO)
        case "-", [x, y]:
            return _sum(gate, x, inverted(y), ONE)
        case "-", [x]:
            return _sum(gate, [ZERO] * len(x), inverted(x), ONE)
        case (("b" | "r|"), [x]):
            return [reduce(lambda either, bit: gate(Kind.OR, either, bit), x)]
        case "m", [[choice], x, y]:
            pairs = zip(x, y, strict=True)
            return [gate(Kind.XOR, b, gate(Kind.AND, choice, gate(Kind.XOR, a, b))) for a, b in pairs]
    raise ValueError(f"the generators use no operator {symbol}")


def _sum(gate: Gate, x: list[int], y: list[int], carry: int) -> list[int]:
    bits = []
    for a, b in zip(x, y, strict=True):
        half_sum = gate(Kind.XOR, a, b)
        bits.append(gate(Kind.XOR, half_sum, carry))
        carry = gate(Kind.OR, gate(Kind.AND, a, b), gate(Kind.AND, half_sum, carry))
    return bits
