"""Known answers for a KEM, read from the user's file and checked before anything is built."""

import re
from dataclasses import dataclass
from typing import Literal

from maskbench_core.catalogue.manifests import Family
from maskbench_core.errors import BadInputError
from maskbench_core.workloads.kem import vectors_seed
from maskbench_core.workloads.kem.vectors_formats import RawCase, raw_cases, scheme_key

SEED_BYTES = 32
KeyKind = Literal["public_key", "secret_key"]

#: Round 3's name comes first, then that of FIPS 203.
_SPELLINGS = {
    "public_key": ("pk", "ek"),
    "secret_key": ("sk", "dk"),
    "ciphertext": ("ct", "c"),
    "shared_key": ("ss", "k"),
    "keygen_coins": ("keygen_coins",),
    "encaps_coins": ("encaps_coins", "m", "msg"),
    "d": ("d",),
    "z": ("z",),
}
_ACVP_KEY_CHECKS: dict[str, KeyKind] = {
    "encapsulationkeycheck": "public_key",
    "decapsulationkeycheck": "secret_key",
}


@dataclass(frozen=True)
class KeyCheck:
    kind: KeyKind
    #: Of any length.
    key: bytes
    passes: bool


@dataclass(frozen=True)
class KnownAnswer:
    """Every operation whose inputs are there is run, and held to the outputs that are there."""

    name: str
    public_key: bytes | None = None
    secret_key: bytes | None = None
    ciphertext: bytes | None = None
    shared_key: bytes | None = None
    keygen_coins: bytes | None = None
    encaps_coins: bytes | None = None
    key_check: KeyCheck | None = None


def sizes_of(family: Family) -> dict[str, int]:
    """In bytes. The manifest gives those that are not a seed's."""
    scope = family.scope(1, {})
    return {name: int(scope.get(f"{name}_bytes", SEED_BYTES)) for name in _SPELLINGS}


def read_vectors(data: bytes, source: str, family: Family) -> list[KnownAnswer]:
    """The cases for `family`. In a file that names several parameter sets, the others are passed over."""
    try:
        cases = raw_cases(data, source)
        if not cases:
            raise BadInputError("has no cases; a case needs sk, ct and ss, or dk, c and k")
        own = [case for case in cases if not case.scheme or case.scheme[0] == scheme_key(family.name)]
        if not own:
            named = ", ".join(dict.fromkeys(case.scheme[1] for case in cases if case.scheme))[:200]
            raise BadInputError(f"is for {named}, not for {family.name}", key=f"{cases[0].name}: scheme")
        sizes = sizes_of(family)
        return [_CaseReader(case, family, sizes).read() for case in own]
    except BadInputError as error:
        raise BadInputError(error.message, key=error.key, source=source) from None


class _CaseReader:
    def __init__(self, case: RawCase, family: Family, sizes: dict[str, int]) -> None:
        self.case = case
        self.family = family
        self.sizes = sizes

    def read(self) -> KnownAnswer:
        if kind := _ACVP_KEY_CHECKS.get(str(self.case.fields.get("function")).lower()):
            return KnownAnswer(self.case.name, key_check=self._key_check(kind))
        given = {name: value for name in _SPELLINGS if (value := self._sized(name)) is not None}
        if "d" in given:
            self._require(given, "z")
            self._join_d_and_z(given)
        if "seed" in self.case.fields and "keygen_coins" not in given:
            given = self._coins_from_seed(given) | given
        self._check_complete(given)
        if "encaps_coins" in given and "public_key" not in given and "secret_key" in given:
            given["public_key"] = given["secret_key"][: -2 * SEED_BYTES][-self.sizes["public_key"] :]
        outputs = {name: given.get(name) for name in _SPELLINGS if name not in ("d", "z")}
        return KnownAnswer(self.case.name, key_check=None, **outputs)

    def _mistake(self, field: str, message: str) -> BadInputError:
        return BadInputError(message, key=f"{self.case.name}: {field}")

    def _typed_name(self, name: str) -> str:
        """As the case spells it, or would."""
        spellings = _SPELLINGS[name]
        in_fips_style = self.case.fields.keys() & {"ek", "dk", "c", "k", "tcid"}
        usual = spellings[1] if in_fips_style and len(spellings) > 1 else spellings[0]
        return next((field for field in spellings if field in self.case.fields), usual)

    def _hex(self, field: str) -> bytes:
        value = self.case.fields[field]
        if not isinstance(value, str):
            raise self._mistake(field, f"must be hex in quotes, not {str(value)[:40]}")
        digits = "".join(value.split()).lower().removeprefix("0x")
        if wrong := re.search(r"[^0-9a-f]", digits):
            raise self._mistake(field, f"is not hex: it has {wrong[0]!r} as digit {wrong.start() + 1}")
        if len(digits) % 2:
            raise self._mistake(field, f"is not hex: it has an odd number of digits, {len(digits):,}")
        return bytes.fromhex(digits)

    def _sized(self, name: str) -> bytes | None:
        found = {field: self._hex(field) for field in _SPELLINGS[name] if field in self.case.fields}
        for field, value in found.items():
            if len(value) != self.sizes[name]:
                message = f"has {len(value):,} bytes, and {self.family.name} needs {self.sizes[name]:,}"
                raise self._mistake(field, message)
        if len(set(found.values())) > 1:
            raise self._mistake(" and ".join(found), "name the same value, and differ")
        return next(iter(found.values()), None)

    def _require(self, given: dict[str, bytes], *names: str) -> None:
        for name in names:
            if name not in given:
                hint = "; of ACVP's files, use internalProjection.json" * ("tcid" in self.case.fields)
                raise self._mistake(self._typed_name(name), f"is missing{hint}")

    def _join_d_and_z(self, given: dict[str, bytes]) -> None:
        coins = given["d"] + given["z"]
        if len(coins) != self.sizes["keygen_coins"]:
            raise self._mistake("d", f"does not apply to {self.family.name}; give keygen_coins")
        if given.setdefault("keygen_coins", coins) != coins:
            raise self._mistake("keygen_coins", "is not d followed by z")

    def _check_complete(self, given: dict[str, bytes]) -> None:
        generates = "keygen_coins" in given and given.keys() & {"public_key", "secret_key"}
        encapsulates = "encaps_coins" in given and "public_key" in given
        if "keygen_coins" in given and not generates:
            self._require(given, "secret_key")
        if given.keys() == {"public_key", "secret_key"} and "tcid" in self.case.fields:
            self._require(given, "d")
        if given.keys() & {"ciphertext", "shared_key", "encaps_coins"} or not generates:
            self._require(given, *["secret_key"] * (not encapsulates), "ciphertext", "shared_key")

    def _coins_from_seed(self, given: dict[str, bytes]) -> dict[str, bytes]:
        seed, size = self._hex("seed"), self.sizes["keygen_coins"]
        if len(seed) == size:
            return {"keygen_coins": seed}
        if len(seed) != vectors_seed.SEED_BYTES:
            needs = f"NIST's generator needs {vectors_seed.SEED_BYTES}, or key generation {size}"
            raise self._mistake("seed", f"has {len(seed):,} bytes, and {needs}")
        # Round 3 draws each seed apart, and later code draws them at once. z tells which.
        *apart, message = vectors_seed.draws(seed, [SEED_BYTES] * (size // SEED_BYTES + 1))
        coins = b"".join(apart)
        at_once, later_message = vectors_seed.draws(seed, [size, SEED_BYTES])
        if given.get("secret_key", b"").endswith(at_once[-SEED_BYTES:]):
            coins, message = at_once, later_message
        return {"keygen_coins": coins} | ({"encaps_coins": message} if "ciphertext" in given else {})

    def _key_check(self, kind: KeyKind) -> KeyCheck:
        if not self.family.constants.get("fips_203"):
            raise self._mistake("function", f"only ML-KEM has key checks, and {self.family.name} has none")
        field = self._typed_name(kind)
        if field not in self.case.fields:
            self._require({}, kind)
        passes = self.case.fields.get("testpassed")
        if not isinstance(passes, bool):
            raise self._mistake("testPassed", "must be true or false")
        return KeyCheck(kind, self._hex(field), passes)
