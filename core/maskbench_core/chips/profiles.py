"""A chip as data: memory banks, clock, wait states and the timing of its TRNG."""

import hashlib
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from maskbench_core.errors import BadInputError, unknown
from maskbench_core.model import Document
from maskbench_core.reading import values
from maskbench_core.reading.text import read_toml, validate
from maskbench_core.resources import firmware_dir, stamp

#: Any Cortex-M4: the firmware leaves its clocks alone, and uses none of its peripherals.
GENERIC_PLATFORM = "cortex-m4"
#: The clock that ST specifies for the generator, which is also its highest.
NOMINAL_RNG_HZ = 48_000_000
MAX_BANKS = 6
MAX_BANK_BYTES = 16 << 20
#: Banks start and end on the emulator's pages.
PAGE_BYTES = 1024
#: Peripherals and the bit-band alias lie between these addresses, and the core's own from the last on.
_RESERVED = ((0x2200_0000, 0x2400_0000), (0x4000_0000, 0x6000_0000), (0xE000_0000, 1 << 33))


def _from_hex(value: object) -> object:
    if isinstance(value, str) and value.strip().lower().startswith("0x"):
        return int(value, 16)
    return value


def _folded(name: str) -> str:
    return name.strip().lower()


def _whole_pages(value: int) -> int:
    if value % PAGE_BYTES:
        raise ValueError(f"must be a multiple of {PAGE_BYTES}")
    return value


def _known_platform(name: str) -> str:
    platforms = ("stm32f407", "stm32l4r5", GENERIC_PLATFORM)
    if name not in platforms:
        raise ValueError(unknown("platform", name, platforms))
    return name


Name = Annotated[str, AfterValidator(_folded), Field(pattern=r"^\s*[A-Za-z0-9][\w.+-]{0,63}\s*$")]
Address = Annotated[int, Field(ge=0, lt=1 << 32), BeforeValidator(_from_hex), AfterValidator(_whole_pages)]
Size = Annotated[
    int, Field(gt=0, le=MAX_BANK_BYTES), BeforeValidator(_from_hex), AfterValidator(_whole_pages)
]


class Bank(Document):
    name: Name
    origin: Address
    size: Size
    #: Cycles that the first data access of each back-to-back run waits.
    wait: int = Field(default=0, ge=0, le=15)
    executable: bool = True
    #: A second address at which the same memory appears.
    alias: Address | None = None

    @property
    def end(self) -> int:
        return self.origin + self.size

    @property
    def windows(self) -> list[range]:
        """The addresses at which the bank appears."""
        return [range(start, start + self.size) for start in (self.origin, self.alias) if start is not None]


class Accelerator(Document):
    """The flash interface (ST's ART), which matters only when the flash has wait states."""

    #: What one flash read delivers.
    read_bytes: int = Field(default=16, ge=4, le=64)
    #: Cache sizes, in units of `read_bytes`.
    instruction_lines: int = Field(default=0, ge=0, le=256)
    data_lines: int = Field(default=0, ge=0, le=256)
    prefetch: bool = False

    @model_validator(mode="after")
    def _power_of_two(self) -> Self:
        if self.read_bytes.bit_count() != 1:
            raise ValueError("read_bytes must be a power of two")
        return self


class Trng(Document):
    """A generator that makes `batch_words` at a time, and holds up to `batches_held`."""

    batch_words: int = Field(ge=1, le=64)
    batches_held: int = Field(ge=1, le=64)
    #: A batch takes the longer of these two times.
    batch_core_cycles: int = Field(default=0, ge=0, le=1_000_000)
    batch_rng_clocks: int = Field(default=0, ge=0, le=1_000_000)
    clock_hz: int = Field(default=NOMINAL_RNG_HZ, ge=100_000, le=1_000_000_000)
    #: Batches end on a fixed beat, and one that finds no room is lost. Otherwise it rests while full.
    free_running: bool = False

    def batch_cycles(self, core_hz: int, rng_hz: int) -> Fraction:
        by_own_clock = Fraction(self.batch_rng_clocks * core_hz, rng_hz)
        return max(Fraction(self.batch_core_cycles), by_own_clock)


class Placement(Document):
    """Banks, by name."""

    data: Name
    stack: Name
    #: Both may grow through the banks between them, as under a linker script with one region of RAM.
    shared: bool = False


class BoardAccess(Document):
    """How pyOCD reaches the real chip. What is left out is the platform's own."""

    pyocd_target: Name | None = None
    #: DEV_ID of ST's DBGMCU_IDCODE.
    device_id: Annotated[int, Field(ge=1, le=0xFFF), BeforeValidator(_from_hex)] | None = None
    swd_hz: int = Field(default=1_000_000, ge=5_000, le=50_000_000)
    connect: Annotated[Literal["halt", "under-reset"], BeforeValidator(values.name)] = "halt"


class Profile(Document):
    name: Name
    description: str = ""
    #: The folder under firmware/platforms with the chip family's set-up code.
    platform: Annotated[Name, AfterValidator(_known_platform)]
    clock_hz: int = Field(ge=100_000, le=1_000_000_000)
    flash_wait_states: int = Field(default=0, ge=0, le=15)
    #: The board's external clock, 0 if it has none.
    hse_hz: int = Field(default=0, ge=0, le=100_000_000)
    hse_bypass: bool = False
    #: Cycles that the first peripheral access of each back-to-back run waits.
    peripheral_wait: int = Field(default=1, ge=0, le=15)
    flash: Bank
    accelerator: Accelerator = Accelerator()
    ram: list[Bank] = Field(min_length=1, max_length=MAX_BANKS - 1)
    placement: Placement
    trng: Trng
    board: BoardAccess = BoardAccess()

    @model_validator(mode="before")
    @classmethod
    def _generic_needs_no_trng(cls, raw: Any) -> Any:
        keys = {_folded(str(key)): value for key, value in raw.items()} if isinstance(raw, dict) else {}
        if _folded(str(keys.get("platform"))) == GENERIC_PLATFORM and "trng" not in keys:
            return {**raw, "trng": {"batch_words": 1, "batches_held": 1}}
        return raw

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [bank.name for bank in self.ram]
        if len({*names, self.flash.name}) != len(self.banks):
            raise ValueError("ram: two banks have the same name")
        for key, name in (("data", self.placement.data), ("stack", self.placement.stack)):
            if name not in names:
                raise ValueError(f"placement.{key}: {unknown('bank', name, names)}")
        spans = [(window.start, window.stop, bank.name) for bank in self.banks for window in bank.windows]
        spans += [(start, stop, "the addresses kept for peripherals") for start, stop in _RESERVED]
        for (_, stop, lower), (start, _, upper) in pairwise(sorted(spans)):
            if start < stop:
                raise ValueError(f"ram: {lower} and {upper} overlap at {start:#010x}")
        shared = self._shared_banks()
        if self.placement.shared and not 0 < sum(bank.size for bank in shared) == self._shared_bytes():
            raise ValueError("placement.shared: RAM must run without a gap from the data up to the stack")
        return self

    @property
    def banks(self) -> list[Bank]:
        return [self.flash, *self.ram]

    @property
    def data_bank(self) -> Bank:
        return next(bank for bank in self.ram if bank.name == self.placement.data)

    @property
    def stack_bank(self) -> Bank:
        return next(bank for bank in self.ram if bank.name == self.placement.stack)

    def _shared_banks(self) -> list[Bank]:
        return [bank for bank in self.ram if self.data_bank.origin <= bank.origin < self.stack_bank.end]

    def _shared_bytes(self) -> int:
        return self.stack_bank.end - self.data_bank.origin

    @property
    def as_linked(self) -> Self:
        """As the linker sees the chip: banks that data and stack share are one."""
        if not self.placement.shared:
            return self
        shared = self._shared_banks()
        name = "+".join(bank.name for bank in shared)
        whole = self.data_bank.model_copy(update={"name": name, "size": self._shared_bytes(), "alias": None})
        ram = [whole, *(bank for bank in self.ram if bank not in shared)]
        return self.model_copy(
            update={"ram": ram, "placement": Placement.model_construct(data=name, stack=name)}
        )

    @property
    def rng_may_read_zero(self) -> bool:
        """Whether a seed error after a good poll can make the generator's data register give zero."""
        return self.platform == "stm32l4r5"

    def bank_at(self, address: int) -> Bank | None:
        return next((bank for bank in self.banks for window in bank.windows if address in window), None)

    def window_at(self, address: int) -> range | None:
        return next((window for bank in self.banks for window in bank.windows if address in window), None)

    def why_not(self, rng: str) -> str | None:
        if self.platform == GENERIC_PLATFORM and rng != "prng":
            return f"maskbench knows no TRNG on the platform {GENERIC_PLATFORM}; use the rng prng"
        return None

    def digest(self) -> str:
        """Changes with anything that can change a number, and not with names or comments."""
        fields = self.model_dump_json(exclude={"name", "description", "board"}, exclude_defaults=True)
        return hashlib.sha256(fields.encode()).hexdigest()


def profile_names() -> list[str]:
    return sorted(path.parent.name for path in (firmware_dir() / "platforms").glob("*/profile.toml"))


def profile_source(name: str) -> bytes:
    """The commented file of a built-in profile."""
    folded = _folded(name)
    if folded not in profile_names():
        raise BadInputError(unknown("profile", folded, profile_names()), key="profile")
    return (firmware_dir() / "platforms" / folded / "profile.toml").read_bytes()


def load_profile(name: str) -> Profile:
    """Read once, and again whenever a profile has changed, since it may extend any other."""
    return _load_profile(name, tuple(map(stamp, (firmware_dir() / "platforms").glob("*/profile.toml"))))


@cache
def _load_profile(name: str, _versions: tuple[object, ...]) -> Profile:
    return parse_profile(profile_source(name), name)


def is_edited(name: str, digest: str | None) -> bool:
    """Whether a user's profile would pass for a built-in one that it differs from."""
    return _folded(name) in profile_names() and digest != load_profile(name).digest()


def parse_profile(data: bytes, source: str) -> Profile:
    """Reads a profile file. With `extends`, it lists only what differs from a built-in profile."""
    return validate(Profile, _with_base(read_toml(data, source), source), source)


def _with_base(raw: dict[str, Any], source: str) -> dict[str, Any]:
    own = {_folded(key): value for key, value in raw.items()}
    if "extends" not in own:
        return raw
    try:
        base = load_profile(str(own.pop("extends"))).model_dump(exclude={"name", "description"})
    except BadInputError as error:
        raise BadInputError(error.message, key="extends", source=source) from None
    for key, value in own.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            base[key] |= {_folded(inner).replace("-", "_"): item for inner, item in value.items()}
        else:
            base[key] = value
    return base
