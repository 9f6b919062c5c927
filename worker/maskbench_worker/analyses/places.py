"""Names the instructions and the parts of the core that samples come from."""

from typing import Any

from maskbench_core.analyses.leakage.report import MODELS, Place, Probe
from maskbench_worker.image.elf import Image
from maskbench_worker.image.listing import disassemble

_REGISTERS = (*(f"r{n}" for n in range(13)), "sp", "lr", "pc", *(f"s{n}" for n in range(32)), "memory")
_LATCHES = ("port A", "port B", "port C", "result bus", "load bus", "store bus")


class Places:
    """`executed` lists the addresses that ran, in order, so that IT blocks are read with their conditions."""

    def __init__(self, image: Image, executed: list[int]) -> None:
        self.image = image
        self._executed = executed
        self._texts: dict[int, str] = {}

    def at(self, address: int) -> Place:
        _, function, file, line = self.image.locate(address)
        if address not in self._texts:
            home = self.image.function_at(address)
            near = [each for each in self._executed if home and home.address <= each < home.end]
            self._texts |= dict(disassemble(self.image, sorted({address, *near})))
        return Place(
            address=address, text=self._texts.get(address, "?"), function=function, file=file, line=line
        )

    def probe(self, origin: Any) -> Probe:
        """From an origin of the tracer's or the prover's."""
        model = MODELS[origin["model"]]
        names = _REGISTERS if model in ("value", "register", "memory") else _LATCHES
        earlier = self.at(int(origin["earlier"])) if origin["earlier"] else None
        place = dict(self.at(int(origin["address"])))
        return Probe(**place, model=model, part=names[origin["part"]], earlier=earlier)
