"""A KEM in a scheme folder: by round trip, and against our reference where it is one of our families."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from maskbench_core.workloads.folders.buffers import COIN_BYTES, Sizes, coins, flipped, number, stale
from maskbench_core.workloads.kem.vectors import KnownAnswer
from maskbench_core.workloads.kem.workload import Exchange, KemWorkload
from maskbench_core.workloads.workload import Reader, Trial, WrongOutputError, expect

_TAMPERED = "a ciphertext with one bit changed"


@dataclass
class _Made:
    """By the firmware."""

    public_key: bytes = b""
    secret_key: bytes = b""
    ciphertext: bytes = b""
    shared_key: bytes = b""


@dataclass
class FolderKem:
    """Measures one valid decapsulation, with the key and the ciphertext that our variants get."""

    sizes: Sizes
    reference: KemWorkload | None = None
    answers: Sequence[KnownAnswer] = ()
    #: By the coins of key generation.
    _made: dict[bytes, _Made] = field(default_factory=dict)

    def _wanted(self, random: Random) -> KnownAnswer:
        if not self.reference:
            keygen, encaps = random.randbytes(COIN_BYTES), random.randbytes(COIN_BYTES)
            return KnownAnswer("its own keys", keygen_coins=keygen, encaps_coins=encaps)
        return self._as_answer(self.reference.exchange(random))

    def _as_answer(self, exchange: Exchange) -> KnownAnswer:
        answer = KnownAnswer("the reference", **vars(exchange))
        has_own_layout = len(exchange.secret_key) != self.sizes["mb_secret_key"]
        return replace(answer, secret_key=None) if has_own_layout else answer

    def preparations(self, random: Random) -> Iterator[Trial]:
        yield from self._exchange(self._wanted(random))

    def _exchange(self, wanted: KnownAnswer) -> Iterator[Trial]:
        assert wanted.keygen_coins
        made = self._made[wanted.keygen_coins] = _Made()
        yield replace(self._generation(wanted, made), metric="keygen_cycles")
        yield replace(self._encapsulation(wanted, made.public_key, made), metric="encaps_cycles")

    def measured(self, random: Random) -> Trial:
        made = self._made[self._wanted(random).keygen_coins or b""]
        return self._decapsulation("a valid ciphertext", made.secret_key, made.ciphertext, made.shared_key)

    def checks(self, random: Random, exhaustive: bool) -> Iterable[Trial]:
        keygen_coins, made = next(iter(self._made.items()))
        if reference := self.reference:
            _, secret_key = reference.scheme.generate(keygen_coins)
            for index in reference.tampered_coefficients(random, exhaustive):
                altered = reference.altered(made.ciphertext, index)
                label = f"a ciphertext with coefficient {index} one step off"
                rejection_key = reference.scheme.decapsulate(secret_key, altered)
                trial = self._decapsulation(label, made.secret_key, altered, rejection_key)
                yield replace(trial, operation="mb_op_try")
        else:
            yield self._tampered(made)
            if len({each.shared_key for each in self._made.values()}) < len(self._made):
                raise WrongOutputError("two exchanges with different coins gave the same shared key")
        for answer in self.answers:
            yield from self._known(answer)

    def _generation(self, answer: KnownAnswer, made: _Made) -> Trial:
        def check(read: Reader) -> None:
            made.public_key, made.secret_key = read("mb_public_key"), read("mb_secret_key")
            expect("the public key", made.public_key, answer.public_key)
            expect("the secret key", made.secret_key, answer.secret_key)

        inputs = stale(self.sizes, "mb_public_key", "mb_secret_key") | coins(answer.keygen_coins or b"")
        return Trial(f"{answer.name}: key generation", inputs, check, "mb_op_generate")

    def _encapsulation(self, answer: KnownAnswer, public_key: bytes, made: _Made) -> Trial:
        def check(read: Reader) -> None:
            made.ciphertext, made.shared_key = read("mb_ciphertext"), read("mb_shared_key")
            expect("the ciphertext", made.ciphertext, answer.ciphertext)
            expect("the shared key", made.shared_key, answer.shared_key)

        inputs = stale(self.sizes, "mb_ciphertext", "mb_shared_key") | coins(answer.encaps_coins or b"")
        inputs["mb_public_key"] = public_key
        return Trial(f"{answer.name}: encapsulation", inputs, check, "mb_op_encapsulate")

    def _decapsulation(self, label: str, secret_key: bytes, ciphertext: bytes, shared_key: bytes) -> Trial:
        inputs = {"mb_secret_key": secret_key, "mb_ciphertext": ciphertext} | coins()
        inputs["mb_shared_key"] = bytes(byte ^ 0xFF for byte in shared_key)
        return Trial(label, inputs, lambda read: expect("the shared key", read("mb_shared_key"), shared_key))

    def _tampered(self, made: _Made) -> Trial:
        """So small a change is lost in a lattice's noise, and only the comparison can notice it."""

        def check(read: Reader) -> None:
            if read("mb_shared_key") == made.shared_key and not number(read("mb_returned")):
                raise WrongOutputError("it returns 0 and gives the shared key of the valid one")

        trial = self._decapsulation(_TAMPERED, made.secret_key, flipped(made.ciphertext, 0), made.shared_key)
        return replace(trial, check=check, operation="mb_op_try")

    def _known(self, answer: KnownAnswer) -> Iterator[Trial]:
        if answer.why_unchecked:
            return
        if answer.keygen_coins:
            yield self._generation(answer, _Made())
        if answer.encaps_coins and answer.public_key:
            yield self._encapsulation(answer, answer.public_key, _Made())
        if answer.secret_key and answer.ciphertext and answer.shared_key:
            label = f"{answer.name}: decapsulation"
            trial = self._decapsulation(label, answer.secret_key, answer.ciphertext, answer.shared_key)
            yield replace(trial, operation="mb_op_try")
