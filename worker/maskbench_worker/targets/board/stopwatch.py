"""Follows a running call: the wraps of its 32-bit cycle counter, and what the host's own clock says."""

from dataclasses import dataclass

from maskbench_core.chips.boards import BoardError

COUNTER_SPAN = 1 << 32
#: Where the host sets the counter before each call. Code that resets it then gets no plausible count.
COUNTER_START = COUNTER_SPAN // 2
#: An internal oscillator is good to a few percent.
_CLOCK_TOLERANCE = 0.1
#: The firmware's own instructions around the call, at the most wait states.
_MAX_HARNESS_CYCLES = 5000


@dataclass
class Stopwatch:
    clock_hz: int
    #: Seconds by the host's clock. The call began between these two.
    earliest_start: float
    latest_start: float
    #: Since the core was resumed.
    cycles: int = 0

    def __post_init__(self) -> None:
        self.sampled_at = self.earliest_start
        self.seen_running_at = self.latest_start

    def sample(self, counter: int, now: float) -> int:
        """Returns the cycles since the last sample."""
        if (now - self.sampled_at) * self.clock_hz * (1 + _CLOCK_TOLERANCE) >= COUNTER_SPAN:
            raise BoardError("the host paused for so long that the cycle counter may have wrapped unseen")
        passed = (counter - COUNTER_START - self.cycles) % COUNTER_SPAN
        self.cycles += passed
        self.sampled_at = now
        return passed

    def unwrap(self, counted: int) -> int | None:
        """The firmware's count with its wraps, once the core has halted. None if the two disagree."""
        around = (self.cycles - counted) % COUNTER_SPAN
        return self.cycles - around if around <= min(_MAX_HARNESS_CYCLES, self.cycles) else None

    def check_clock(self) -> None:
        """Raises BoardError where no delay of the link can explain the count."""
        longest, shortest = self.sampled_at - self.earliest_start, self.seen_running_at - self.latest_start
        if self.cycles > self.clock_hz * longest * (1 + _CLOCK_TOLERANCE):
            found = f"at least {self.cycles / longest / 1e6:.3g}"
        elif self.cycles < self.clock_hz * shortest * (1 - _CLOCK_TOLERANCE):
            found = f"at most {self.cycles / shortest / 1e6:.3g}"
        else:
            return
        raise BoardError(
            f"the core counts {found} million cycles a second, and the profile says {self.clock_hz / 1e6:g}; "
            "are its clock_hz and hse_hz right?"
        )
