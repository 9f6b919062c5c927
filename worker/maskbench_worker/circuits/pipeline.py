"""What the generators build with: sharings that know their clock, and modules that line them up."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import xor

from amaranth import Cat, ClockDomain, Const, Instance, Module, Signal, Value

CLOCK = "clk"
RANDOM = "rnd"
RANDOM_MOD_Q = "rnd_modq"
OUTPUT = "z"
REGISTER_PREFIX = "reg_"
#: What stops Vivado, Design Compiler and Yosys from optimising across a register or a module's border.
_KEEP_REGISTER = {"keep": "true", "dont_touch": "true"}
_KEEP_INSTANCE = {"a_keep_hierarchy": "yes", "a_dont_touch": "true"}


@dataclass(frozen=True)
class Masked:
    """Shares of equal width, which hold the value of an input `clock` clocks after it entered."""

    shares: tuple[Value, ...]
    clock: int

    @property
    def width(self) -> int:
        return len(self.shares[0])

    def map(self, linear: Callable[[Value], Value]) -> "Masked":
        """A share that is the constant zero stays one, so that no register is spent on it."""
        mapped = [linear(share) for share in self.shares]
        zero = Const(0, len(mapped[0]))
        shares = (zero if _is_zero(old) else new for old, new in zip(self.shares, mapped, strict=True))
        return Masked(tuple(shares), self.clock)

    def bit(self, index: int) -> "Masked":
        return self.map(lambda share: share[index])

    def resized(self, width: int) -> "Masked":
        return self if width == self.width else self.map(lambda share: Cat(share, Const(0, width))[:width])

    def shifted(self, places: int) -> "Masked":
        return self.map(lambda share: Cat(Const(0, places), share)[: self.width])

    def part(self, first: int, stop: int) -> "Masked":
        return Masked(self.shares[first:stop], self.clock)

    def padded(self, before: int, total: int) -> "Masked":
        """Embedded among zero shares, so that each share keeps its index."""
        zero = (Const(0, self.width),)
        return Masked(zero * before + self.shares + zero * (total - before - len(self.shares)), self.clock)


def _is_zero(share: Value) -> bool:
    return isinstance(share, Const) and share.value == 0


class Block:
    """One Verilog module: a pipeline without reset or stall, which takes new inputs in every clock."""

    def __init__(self, library: "Library", name: str, shares: int, width: int) -> None:
        self.library = library
        self.name = name
        self.shares = shares
        self.width = width
        self.module = Module()
        self.module.domains.sync = self._domain = ClockDomain(reset_less=True)
        self.inputs: dict[str, Signal] = {CLOCK: self._domain.clk}
        self.outputs: dict[str, Signal] = {}
        #: From the inputs to the outputs, by construction.
        self.latency = 0
        self._masks: list[Signal] = []
        self._instances: Counter[str] = Counter()

    def port(self, name: str, width: int) -> Signal:
        self.inputs[name] = Signal(width, name=name)
        return self.inputs[name]

    def input(self, name: str, width: int | None = None) -> Masked:
        return Masked(tuple(self.port(f"{name}{i}", width or self.width) for i in range(self.shares)), 0)

    def output(self, value: Masked) -> None:
        self.latency = value.clock
        for index, share in enumerate(value.shares):
            port = self.outputs[f"{OUTPUT}{index}"] = Signal(len(share), name=f"{OUTPUT}{index}")
            self.module.d.comb += port.eq(share)
        if self._masks:
            self.module.d.comb += Cat(self._masks).eq(self.port(RANDOM, sum(map(len, self._masks))))

    def random(self, width: int) -> Signal:
        """The next bits of the random input."""
        self._masks.append(Signal(width, name=""))
        return self._masks[-1]

    def register(self, name: str, value: Value) -> Signal:
        held = Signal(len(value), name=REGISTER_PREFIX + name, reset_less=True, attrs=_KEEP_REGISTER)
        self.module.d.sync += held.eq(value)
        return held

    def call(self, callee: "Block", *operands: Masked, role: str) -> Masked:
        """An instance of `callee`, with fresh masks. The earlier operands wait for the last."""
        aligned = self.aligned(*operands)
        names = [name for name in callee.inputs if name not in (CLOCK, RANDOM)]
        given = zip(names, (share for operand in aligned for share in operand.shares), strict=True)
        ports = {f"i_{name}": share for name, share in given}
        if RANDOM in callee.inputs:
            ports[f"i_{RANDOM}"] = self.random(len(callee.inputs[RANDOM]))
        label = f"{role}{self._instances[role]}"
        self._instances[role] += 1
        results = {name: Signal(len(port), name=f"{label}_{name}") for name, port in callee.outputs.items()}
        ports |= {f"i_{CLOCK}": self._domain.clk} | {f"o_{name}": wire for name, wire in results.items()}
        self.module.submodules[label] = Instance(callee.name, **ports, **_KEEP_INSTANCE)
        return Masked(tuple(results.values()), aligned[0].clock + callee.latency)

    def delayed(self, value: Masked, clock: int) -> Masked:
        if clock == value.clock:
            return value
        line = self.library.block(_delay_line, 1, value.width, clock - value.clock)
        shares = [
            share
            if isinstance(share, Const)
            else self.call(line, Masked((share,), 0), role="delay").shares[0]
            for share in value.shares
        ]
        return Masked(tuple(shares), clock)

    def aligned(self, *operands: Masked) -> list[Masked]:
        last = max(operand.clock for operand in operands)
        return [self.delayed(operand, last) for operand in operands]

    def _share_by_share(self, join: Callable[[Sequence[Value]], Value], operands: Iterable[Masked]) -> Masked:
        aligned = self.aligned(*operands)
        columns = zip(*(operand.shares for operand in aligned), strict=True)
        return Masked(tuple(map(join, columns)), aligned[0].clock)

    def xor(self, *operands: Masked) -> Masked:
        def join(shares: Sequence[Value]) -> Value:
            live = [share for share in shares if not _is_zero(share)]
            return self.wire(reduce(xor, live)) if len(live) > 1 else (live or shares)[0]

        return self._share_by_share(join, operands)

    def concatenated(self, parts: Iterable[Masked]) -> Masked:
        return self._share_by_share(Cat, parts)

    def wire(self, value: Value) -> Signal:
        """Amaranth builds an expression again wherever it is used, and a signal only once."""
        signal = Signal(len(value), name="")
        self.module.d.comb += signal.eq(value)
        return signal


def _delay_line(block: Block, clocks: int) -> None:
    (share,) = block.input("x").shares
    stages = Signal(clocks * block.width, name="")
    held = block.register("delay", Cat(share, stages[: -block.width]))
    block.module.d.comb += stages.eq(held)
    block.output(Masked((held[-block.width :],), clocks))


class Library:
    """The distinct modules of one design, callees first. Each is generated, and synthesised, once."""

    def __init__(self, top: str) -> None:
        self._top = top
        self._begun = 0
        self._names: Counter[str] = Counter()
        self.blocks: dict[tuple[object, ...], Block] = {}

    def block(self, generate: Callable[..., None], shares: int, width: int, *arguments: object) -> Block:
        """The first one asked for is the top module. `generate` gets the block and the `arguments`."""
        key = (generate, shares, width, *arguments)
        if key not in self.blocks:
            name = self._name(generate, shares, width, arguments) if self._begun else self._top
            self._begun += 1
            block = Block(self, name, shares, width)
            generate(block, *arguments)
            self.blocks[key] = block
        return self.blocks[key]

    def _name(
        self, generate: Callable[..., None], shares: int, width: int, arguments: Sequence[object]
    ) -> str:
        kind = generate.__name__.lstrip("_")
        numbers = "".join(f"_{each}" for each in arguments if isinstance(each, int))
        name = f"{self._top}__{kind}_d{shares}_k{width}{numbers}"
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}_v{self._names[name]}"
