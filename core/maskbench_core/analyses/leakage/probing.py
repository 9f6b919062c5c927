"""What the exact check of a netlist with glitch-extended probes found. docs/rtl.md defines it."""

from maskbench_core.model import Record

#: The check goes through every sharing and mask that a probe depends on, for every secret.
MAX_CASES_PER_SECRET = 1 << 22
MAX_CASES = 1 << 33
MAX_LISTED_FLAWS = 100


class Flaw(Record):
    """A wire whose glitches show something that depends on the secret."""

    #: The register or output that the wire drives.
    wire: str
    #: The registers and inputs that it is computed from.
    sees: list[str]


class ProbingReport(Record):
    #: Why nothing was checked.
    skipped: str | None = None
    #: Those that see different things.
    probes: int = 0
    #: Assignments of secrets, shares and masks, over all probes.
    cases: int = 0
    #: The earliest in the pipeline first. `flaw_count` includes those left out.
    flaws: list[Flaw] = []
    flaw_count: int = 0
    #: How many flip-flops `without_register` took out.
    removed_registers: int = 0
