"""What the pool's processes load: `execute`, and what this machine offers."""

from pkgutil import resolve_name

from maskbench_core.chips.boards import BoardStatus
from maskbench_core.records.messages import Offer
from maskbench_core.records.targets import EMULATOR, RTL, TARGETS
from maskbench_core.sweeps.sources.table import SOURCES
from maskbench_worker.build import sandbox
from maskbench_worker.build.toolchain import available_toolchains
from maskbench_worker.build.tools import check_machine
from maskbench_worker.execute import execute
from maskbench_worker.serving.pool.messages import Inspection
from maskbench_worker.targets.rtl.yosys import synthesiser

__all__ = ["check_machine", "execute", "inspect", "offer"]

# Most runs need these, and what is loaded now is shared by every process.
for _name in (EMULATOR.runner, *(each.loader for each in SOURCES.values())):
    resolve_name(_name)


def inspect(task: Inspection) -> BoardStatus:
    from maskbench_worker.serving import board_check  # pyOCD is slow to import
    from maskbench_worker.targets.board import inspection  # pyOCD is slow to import

    return (board_check.checked if task.is_check else inspection.inspect)(task.choice, task.candidates)


def offer(fingerprint: str) -> Offer:
    versions = {name: toolchain.version for name, toolchain in available_toolchains().items()}
    yosys = synthesiser() if RTL.is_installed else None
    return Offer(
        fingerprint=fingerprint,
        toolchains=versions,
        default_toolchain=next(iter(versions), None),
        targets=[name for name, each in TARGETS.items() if each.is_installed and not each.needs_board],
        sandbox=sandbox.mechanism() is not None,
        synthesiser=yosys.version if yosys else None,
    )
