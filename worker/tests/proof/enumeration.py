"""Decides a notion for a small program from its definition, by running it on every input with every mask."""

from functools import reduce
from itertools import combinations, product
from operator import xor

import numpy as np

from worker.tests.proof.programs import INPUTS, OUTPUT

ONES = 0xFFFFFFFF


def signed(word):
    return word - (word >> 31 << 32)


OPERATIONS = {
    "eor": xor,
    "and": lambda n, m: n & m,
    "bic": lambda n, m: n & ~m,
    "orr": lambda n, m: n | m,
    "add": lambda n, m: n + m,
    "sub": lambda n, m: n - m,
    "mul": lambda n, m: signed(n) * signed(m),
    "smmul": lambda n, m: signed(n) * signed(m) >> 32,
    "lsl": lambda n, m: n << np.minimum(m & 255, 32),
    "lsr": lambda n, m: n >> np.minimum(m & 255, 32),
    "asr": lambda n, m: signed(n) >> np.minimum(m & 255, 32),
    "ror": lambda n, m: n >> (m & 31) | n << 32 - (m & 31),
}


def ranks(*words):
    return reduce(lambda code, word: np.unique(code << 32 | word, return_inverse=True)[1].ravel(), words, 0)


class Enumeration:
    def __init__(self, program, models):
        self.program, self.models = program, models
        is_boolean, shares = program.masking == "boolean", program.shares
        self.bound = 2 if not program.modulus else 4 if is_boolean else program.modulus
        self.axes = [self.bound] * (program.inputs * shares)
        grid = np.indices([*self.axes, *[4 if program.modulus else 2] * program.mask_count]).astype(np.int64)
        self.variables = grid.reshape(len(grid), -1)
        dealt = self.variables[: len(self.axes)].reshape(program.inputs, shares, -1)
        secrets = np.bitwise_xor.reduce(dealt, axis=1) if is_boolean else dealt.sum(axis=1) % self.bound
        self.is_valid = (secrets < (program.modulus or 2)).all(axis=0)
        self.secret = ranks(*secrets)
        #: By the number of the instruction, the model and the part.
        self.probes, self.public = {}, []
        self._run()

    def _run(self):
        # A lane is spread over a word, so that whole words behave as it does.
        words = list(self.variables * (1 if self.program.modulus else ONES))
        zero, shares = 0 * words[0], self.program.shares
        memory = {
            first + share: words.pop(0) for first in INPUTS[: self.program.inputs] for share in range(shares)
        }
        self.state, self.zero, self.number = {}, zero, 0
        for op, to, n, m in self.program.steps:
            if op == "store":
                self._change("operand", 0, zero)
                self._see("value", to, zero, self._register(to))
                self._change("store", 5, self._register(to))
                self._see("memory", 48, memory.get(n, zero), self._register(to))
                memory[n] = self._register(to)
            elif op in ("load", "mask"):
                loaded = memory.get(n, zero) if op == "load" else words.pop(0)
                self._change("operand", 0, zero), self._change("load", 4, loaded), self._write(to, loaded)
            else:
                self._compute(op, to, n, m)
            self.number += 1
        self.outputs = [ranks(memory[OUTPUT + share]) for share in range(shares)]

    def _compute(self, op, to, n, m):
        left, right = self._register(n), self._register(m)
        if op == "borrow":
            self._change("operand", 0, left), self._change("operand", 1, right)
            self._change("result", 3, (left - right) & ONES)
            self.number += 1
            ports, result = {0: left, 1: left}, -(left < right).astype(np.int64)
        elif op in OPERATIONS:
            ports, result = {0: left, 1: right}, OPERATIONS[op](left, right)
        elif op == "narrow":
            ports, result = {0: left}, left & 3
        else:
            ports, result = ({}, self.zero + n) if op == "set" else ({1: left}, left)
        for port, word in ports.items():
            self._change("operand", port, word)
        self._change("result", 3, result & ONES), self._write(to, result & ONES)
        self.public += [result] * (op == "public")

    def _register(self, number):
        return self.state.get(("register", number), self.zero)

    def _write(self, number, word):
        self._see("value", number, self.zero, word), self._change("register", number, word)

    def _change(self, model, part, word):
        self._see(model, part, self.state.get((model, part), self.zero), word)
        self.state[model, part] = word

    def _see(self, model, part, old, new):
        if model in self.models:
            self.probes[self.number, model, part] = old, new

    def _needed(self, seen):
        """By input and share, whether the distribution over the masks changes with it."""
        distributions = np.sort(seen.reshape(*self.axes, -1), axis=-1)
        changes = [np.diff(distributions, axis=axis).any() for axis in range(len(self.axes))]
        return np.reshape(changes, (self.program.inputs, -1))

    def _shows_secret(self, seen):
        given = ranks(*self.public) if self.public else self.zero
        for value in np.unique(given):
            chosen = (given == value) & self.is_valid
            counts = np.zeros((self.secret.max() + 1, seen.max() + 1), np.int64)
            np.add.at(counts, (self.secret[chosen], seen[chosen]), 1)
            counts = counts[counts.any(axis=1)]
            if (counts * counts[:1].sum() != counts[:1] * counts.sum(axis=1, keepdims=True)).any():
                return True
        return False

    def breaks(self, notion, probes, outputs):
        """`probes` are ranks, and `outputs` share indices."""
        seen = reduce(
            lambda code, word: code * (word.max() + 1) + word, [*probes, *(self.outputs[i] for i in outputs)]
        )
        if notion == "probing":
            return self._shows_secret(seen)
        needed = self._needed(seen)
        if notion == "pini":
            return len({*np.flatnonzero(needed.any(axis=0))} - {*outputs}) > len(probes)
        return needed.sum(axis=1).max() > len(probes) + len(outputs) * (notion == "ni")

    def holds(self, notion, order):
        pairs = {(id(old), id(new)): (old, new) for old, new in self.probes.values()}
        distinct = list({code.tobytes(): code for code in (ranks(*pair) for pair in pairs.values())}.values())
        for count in range(1 if notion == "probing" else order + 1):
            # With more probes, a notion other than probing allows more shares too.
            sizes = (
                [min(order, len(distinct))] if notion == "probing" else range(not count, order - count + 1)
            )
            sets = (each for size in sizes for each in combinations(distinct, size))
            for probes, outputs in product(sets, combinations(range(self.program.shares), count)):
                if (probes or outputs) and self.breaks(notion, probes, outputs):
                    return False
        return True
