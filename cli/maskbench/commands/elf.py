"""`maskbench elf`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from maskbench.commands.run import AsJson, Server, finish, run_sweep
from maskbench.terminal import print_json, print_line

if TYPE_CHECKING:
    from maskbench_backend.models import StoredResult


def elf(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A linked Cortex-M4 ELF, from any toolchain.")],
    call: Annotated[
        str | None, typer.Option(metavar="SYMBOL", help="Measure this function or address. Default: boot.")
    ] = None,
    profile: Annotated[
        str | None, typer.Option(metavar="P", help="A chip or a profile file. Default: stm32l4r5.")
    ] = None,
    rng: Annotated[
        str | None, typer.Option(metavar="R", help="trng (default), free, zero or cycles per word.")
    ] = None,
    seed: Annotated[
        str | None, typer.Option(metavar="N", help="Decides the RNG's words. Default: 1.")
    ] = None,
    max_cycles: Annotated[
        str | None, typer.Option(metavar="N", help="When it counts as endless. Default: 2,000,000,000.")
    ] = None,
    as_json: AsJson = False,
    server: Server = None,
) -> None:
    """Run a prebuilt image, unmodified: one function of it, or all of it from reset."""
    from maskbench import selection
    from maskbench_core.errors import BadInputError
    from maskbench_core.reading.attachments import is_path
    from maskbench_core.reading.limits import MAX_FILE_BYTES
    from maskbench_core.reading.text import read_file
    from maskbench_core.sweeps.attaching import attach_files
    from maskbench_core.sweeps.config import parse_config
    from maskbench_core.sweeps.expansion import expand
    from maskbench_worker.image.elf import Image
    from maskbench_worker.targets.emulator.prebuilt_entry import check_entry

    image = Image.load(read_file(file, MAX_FILE_BYTES), str(file))
    check_entry(image, call.strip() if call else None, str(file))
    if profile and is_path(profile):
        profile = str(Path(profile).absolute())
    options = {"call": call, "profile": profile, "rng": rng, "seed": seed, "max_cycles": max_cycles}
    bench = {"elf": file.name, **{key: value for key, value in options.items() if value}}
    with selection.blaming_options(options):
        config = attach_files(parse_config({"bench": bench}), file.parent)
        sweep = expand(config)
    if len(sweep.runs) > 1:
        raise BadInputError("takes one value for each option; for a sweep, put `elf` in a config")
    report = run_sweep(config, sweep, server=server)
    (result,) = report.results
    if as_json:
        print_json([result.model_dump(mode="json")])
    else:
        _show(result, server)
    finish(report)


def _show(result: "StoredResult", server: str | None) -> None:
    from maskbench.views import tables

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
