"""What every target offers for running our firmware."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from maskbench_core.analyses.profiling import RunProfile

WORD_BYTES = 4


@dataclass(frozen=True)
class Measurement:
    """One call, from the operation's first instruction through its return."""

    #: r0, signed.
    returned: int
    cycles: int
    instructions: int
    rng_wait_cycles: int
    random_words: int
    #: The deepest that the stack pointer went, below where it was on entry. Several stacks add up.
    stack_bytes: int
    #: The addresses that each stack took, where the target can tell.
    stacks: tuple[range, ...] = field(default=(), compare=False)
    #: How far the heap has grown since reset. None for an image without one.
    heap_bytes: int | None = None
    #: What the code has printed since reset.
    printed: str = field(default="", compare=False)
    make_profile: Callable[[], RunProfile] | None = field(default=None, compare=False, repr=False)

    @cached_property
    def profile(self) -> RunProfile | None:
        """Built on first use, because most profiled calls are not the one that is kept."""
        return self.make_profile() if self.make_profile else None


class Session(Protocol):
    """A chip that has booted an image. Every failure is a RunFailedError."""

    def write(self, symbol: str, data: bytes) -> None: ...

    def write_at(self, address: int, data: bytes) -> None: ...

    def read(self, symbol: str) -> bytes: ...

    def call(
        self, operation_symbol: str, *, seed: int, watched: Sequence[str] = (), profiled: bool = False
    ) -> Measurement:
        """Calls `int operation(void)`. It, and the first calls of `watched`, must keep to the AAPCS."""
        ...

    def stack_needed(self, operation_symbol: str, seed: int) -> int | None:
        """The stack that the call would take if there were room, or None if that cannot be told."""
        ...
