"""What the pool's processes load: `execute`, and what this machine offers."""

from maskbench_core.chips.boards import BoardStatus
from maskbench_core.records.messages import Offer
from maskbench_worker.build import sandbox
from maskbench_worker.build.toolchain import available_toolchains
from maskbench_worker.build.tools import check_machine
from maskbench_worker.execute import execute
from maskbench_worker.serving.pool.messages import Inspection
from maskbench_worker.targets import rtl
from maskbench_worker.targets.rtl.yosys import synthesiser

__all__ = ["check_machine", "execute", "inspect", "offer"]


def inspect(task: Inspection) -> BoardStatus:
    from maskbench_worker.serving import board_check  # pyOCD is slow to import
    from maskbench_worker.targets.board import inspection  # pyOCD is slow to import

    return (board_check.checked if task.is_check else inspection.inspect)(task.choice, task.candidates)


def offer(fingerprint: str) -> Offer:
    versions = {name: toolchain.version for name, toolchain in available_toolchains().items()}
    yosys = synthesiser() if rtl.is_installed() else None
    return Offer(
        fingerprint=fingerprint,
        toolchains=versions,
        default_toolchain=next(iter(versions), None),
        targets=["emulator", "rtl"] if rtl.is_installed() else ["emulator"],
        sandbox=sandbox.mechanism() is not None,
        synthesiser=yosys.version if yosys else None,
    )
