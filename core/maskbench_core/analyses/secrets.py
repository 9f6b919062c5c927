"""How a masked variable of the user's lies in memory."""

from typing import Literal

from maskbench_core.model import Record

Masking = Literal["boolean", "arithmetic", "plain"]


class Secret(Record):
    """Filled with fresh shares in the user's code. By default it is `uint32_t symbol[NSHARES][words]`."""

    #: Or one for each share, with commas between them.
    symbol: str
    #: A `plain` secret is not shared, since the code masks it itself.
    masking: Masking = "boolean"
    words: int = 1
    modulus: int | None = None
    #: Of one share of one word, as it is stored.
    bits: int = 32
    #: `symbol[words][NSHARES]`.
    interleaved: bool = False
    #: In bytes.
    offset: int | None = None
    share_stride: int | None = None
    word_stride: int | None = None
    #: Share i is stored rotated right by i times this many bits.
    rotate: int = 0

    @property
    def symbols(self) -> list[str]:
        return self.symbol.split(",")

    @property
    def name(self) -> str:
        """It tells apart the members of one structure."""
        return f"{self.symbol}+{self.offset}" if self.offset else self.symbol
