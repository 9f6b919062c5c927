"""Small random masked programs: known gadgets in any order and any registers, often with a fault."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

#: r0 points at memory and r1 at the generator.
REGISTERS = range(2, 13)
BITWISE = ("eor", "and", "bic", "orr")
ARITHMETIC = ("add", "sub", "mul", "smmul", "lsl", "lsr", "asr", "ror", "borrow")
#: In words from r0: the inputs, the output, a word of zero, and where values wait.
INPUTS, OUTPUT, ZERO, SPILLS = (0, 4), 8, 12, 13


class Step(NamedTuple):
    op: str
    #: The register that is written, or stored.
    to: int
    #: Registers. A load or store has its word as `n`, `set` its constant, and a declaration its index.
    n: int = 0
    m: int = 0


@dataclass
class Program:
    shares: int
    #: Of each share. With none, words are whole and every step is bitwise, so one lane stands for all.
    modulus: int | None
    masking: str
    inputs: int
    steps: list[Step] = field(default_factory=list)

    @property
    def mask_count(self):
        return sum(step.op == "mask" for step in self.steps)


class Writer:
    """Values are operations on earlier ones, until `allocate` gives them registers."""

    def __init__(self, random, program):
        self.random, self.program, self.values = random, program, []

    def emit(self, op, *operands, detail=0):
        self.values.append((op, operands, detail))
        return len(self.values) - 1

    def mask(self):
        mask = self.emit("mask")
        return self.emit("narrow", mask) if self.program.modulus else mask

    def load(self, word, shares=None):
        return [self.emit("load", detail=word + share) for share in range(shares or self.program.shares)]

    def refresh(self, x):
        x, every = list(x), list(combinations(range(len(x)), 2))
        ring = [(at, (at + 1) % len(x)) for at in range(len(x))] if len(x) > 2 else every
        arithmetic = self.program.masking == "arithmetic"
        for i, j in self.random.choice([every[: len(x) - 1], ring, ring, every[:1]]):
            mask = self.mask()
            x[i] = self.emit("add" if arithmetic else "eor", x[i], mask)
            x[j] = self.emit("sub" if arithmetic else "eor", x[j], mask)
        return x

    def multiply(self, x, y):
        emit, kind = self.emit, self.random.choice(["pini1", "pini1", "pini1", "isw", "dom"])
        z = [emit("and", *pair) for pair in zip(x, y, strict=True)]
        for pair in combinations(range(len(x)), 2):
            mask = self.mask()
            for i, j in (pair, pair[::-1]):
                if kind == "pini1":
                    z[i] = emit("eor", z[i], emit("and", emit("eor", y[j], mask), x[i]))
                    z[i] = emit("eor", emit("bic", mask, x[i]), z[i])
                elif kind == "dom":
                    z[i] = emit("eor", z[i], emit("eor", emit("and", x[i], y[j]), mask))
                else:
                    crossed = [] if i < j else [emit("and", x[j], y[i]), emit("and", x[i], y[j])]
                    z[i] = emit("eor", z[i], self.total([mask, *crossed]))
        return z

    def total(self, terms):
        first, *others = terms
        for term in others:
            first = self.emit("eor", first, term)
        return first

    def convert(self, x):
        """B2A, modulo 2."""
        drawn = [self.emit("drawn_share", self.mask(), detail=index) for index in range(len(x) - 1)]
        hidden = [self.emit("eor", *pair) for pair in zip(x, drawn, strict=False)] + x[-1:]
        return [*drawn, self.emit("last_share", self.total(self.refresh(hidden)), detail=len(x) - 1)]

    def publish(self, x):
        self.emit("public", self.total(self.refresh(x)))

    def share_by_share(self, x, y):
        op = self.random.choice(BITWISE + ARITHMETIC * bool(self.program.modulus))
        return [self.emit(op, *pair) for pair in zip(x, y, strict=True)]

    def padded(self, x):
        constants = [self.emit("set", detail=self.random.choice([0, 0, -1])) for _ in x]
        return [self.random.choice(pair) for pair in zip(x, constants, strict=True)]

    def any_gadget(self, x, y):
        choices = [
            lambda: self.refresh(x),
            lambda: self.share_by_share(x, y),
            *[lambda: self.multiply(x, y)] * 2,
            lambda: self.multiply(*self.random.sample([x, self.padded(y)], 2)),
            lambda: self.multiply(self.padded(x), self.padded(y)),
            *[lambda: self.convert(x)] * (2 * (not self.program.modulus)),
        ]
        return self.random.choice(choices)()

    def plant_fault(self):
        """Takes another value for an operand, which reuses a mask, drops one, or swaps two shares."""
        at = self.random.choice(
            [at for at, (op, operands, _) in enumerate(self.values) if operands and op != "narrow"]
        )
        op, operands, detail = self.values[at]
        usable = [
            each
            for each in range(at)
            if self.values[each][0] not in ("store", "public", *["mask"] * bool(self.program.modulus))
        ]
        changed = list(operands)
        changed[self.random.randrange(len(changed))] = self.random.choice(usable[-12:] + usable)
        self.values[at] = (op, tuple(changed), detail)

    def allocate(self, care):
        """With the chance `care`, a step is followed by a wash of all that it drove."""
        steps, random, held, waiting = self.program.steps, self.random, {}, {}
        last_use = {operand: at for at, (_, operands, _) in enumerate(self.values) for operand in operands}

        def free_register(keep):
            if not (free := [each for each in REGISTERS[1:] if each not in held.values()]):
                spilled = next(value for value in held if value not in keep)
                waiting[spilled] = SPILLS + len(waiting)
                steps.append(Step("store", held[spilled], waiting[spilled]))
                wash()
                free = [held.pop(spilled)]
            register = random.choice(free)
            if random.random() < care:
                steps.append(Step("set", register))
            return register

        def wash():
            scratch = REGISTERS[0]
            for step in (
                Step("eor", scratch, 1, 1),
                Step("store", scratch, ZERO),
                Step("load", scratch, ZERO),
            ):
                steps.extend([step] * (random.random() < care))

        for at, (op, operands, detail) in enumerate(self.values):
            for operand in (each for each in dict.fromkeys(operands) if each not in held):
                held[operand] = free_register(operands)
                steps.append(Step("load", held[operand], waiting[operand]))
                wash()
            sources = [held[each] for each in operands]
            if op == "store":
                steps.append(Step(op, sources[0], detail))
            else:
                held[at] = free_register(operands)
                steps.append(Step(op, held[at], *(sources or [detail]), *[detail] * (len(sources) == 1)))
            held = {value: register for value, register in held.items() if last_use.get(value, 0) > at}
            wash()


def random_program(random, most_shares, most_bits):
    """One whose inputs and masks have at most so many bits together."""
    while True:
        modulus = random.choice([None, None, None, 4, 4, 3])
        masking = random.choice(["boolean", "arithmetic"]) if modulus else "boolean"
        program = Program(random.randint(2, most_shares), modulus, masking, random.randint(1, 2))
        writer = Writer(random, program)
        sharings = [writer.load(word) for word in INPUTS[: program.inputs]]
        for _ in range(random.randint(1, 3)):
            sharings.append(writer.any_gadget(sharings[-1], random.choice(sharings)))
        for share, value in enumerate(sharings[-1]):
            writer.emit("store", value, detail=OUTPUT + share)
        if not modulus and random.random() < 0.15:
            writer.publish(random.choice(sharings))
        for _ in range(random.choice([0, 0, 0, 1, 1, 2])):
            writer.plant_fault()
        writer.allocate(random.choice([1, 1, 0.99, 0.95, 0.8, 0]))
        if (program.inputs * program.shares + program.mask_count) * (2 if modulus else 1) <= most_bits:
            return program


_THREE_REGISTERS = {
    "and": 0xEA00_0000,
    "bic": 0xEA20_0000,
    "orr": 0xEA40_0000,
    "eor": 0xEA80_0000,
    "add": 0xEB00_0000,
    "sub": 0xEBA0_0000,
    "mul": 0xFB00_F000,
    "smmul": 0xFB50_F000,
    "lsl": 0xFA00_F000,
    "lsr": 0xFA20_F000,
    "asr": 0xFA40_F000,
    "ror": 0xFA60_F000,
}


def encoded(step):
    """Words of Thumb-2, with the first halfword on top."""
    op, to, n, m = step
    if op in _THREE_REGISTERS:
        return [_THREE_REGISTERS[op] | n << 16 | to << 8 | m]
    return [
        *{
            "load": [0xF8D0_0000 | to << 12 | 4 * n],
            "store": [0xF8C0_0000 | to << 12 | 4 * n],
            "mask": [0xF8D1_0008 | to << 12],
            "narrow": [0xF000_0003 | n << 16 | to << 8],
            "set": [(0xF06F_0000 if n else 0xF04F_0000) | to << 8],
            # cmp n, m; sbc to, n, n
            "borrow": [0xEBB0_0F00 | n << 16 | m, 0xEB60_0000 | n << 16 | to << 8 | n],
        }.get(op, [0xEA4F_0000 | to << 8 | n])
    ]
