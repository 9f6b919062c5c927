"""The run of a prebuilt image."""

from maskbench.terminal import print_line
from maskbench.views import tables
from maskbench_backend.models import StoredResult


def print_prebuilt(result: StoredResult, server: str | None) -> None:
    if result.output:
        print_line(result.output.rstrip("\n") + "\n")
    tables.print_results([result])
    if result.returned is not None:
        print_line(f"r0 = {result.returned} ({result.returned & 0xFFFF_FFFF:#010x})")
    if result.status == "ok":
        print_line(
            f"clock {result.clock_hz:,} Hz, {result.flash_wait_states} flash wait states, "
            f"stack in {result.stack_bank}"
        )
        elsewhere = f" --server {server}" if server else ""
        print_line(f"Where the cycles went: maskbench profile {result.run_id}{elsewhere}", "dim")
