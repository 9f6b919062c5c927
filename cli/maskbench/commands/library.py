"""`maskbench export library`."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from maskbench.options import Several, SweepOptions, Text, option
from maskbench.selection import blaming_options, select_sweep, validate_options
from maskbench.terminal import EXIT_FINDING, print_line, say
from maskbench_core.errors import BadInputError
from maskbench_core.sweeps.library import LibraryOptions, folder_name, only_run
from maskbench_worker.failure import RunFailedError
from maskbench_worker.library.check import check_library
from maskbench_worker.library.package import export_library


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    try:
        for name, contents in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(contents)
    except OSError as error:
        raise BadInputError(f"cannot be written: {error.strerror}", source=str(folder)) from None


def command(
    what: Annotated[
        str, Argument(metavar="FAMILY|CONFIG.toml", help="A KEM, a gadget, or a config of one case.")
    ],
    variants: Annotated[Several, option("--variant", "NAME", "The variant.")] = None,
    shares: Annotated[Several, option("--shares", "N", "The number of shares.")] = None,
    orders: Annotated[Several, option("--orders", "N", "The same as shares, less one.")] = None,
    params: Annotated[Several, option("--set", "KEY=VALUE", "A parameter, such as modulus=3329.")] = None,
    bindings: Annotated[Several, option("--bind", "FAMILY=VARIANT", "What serves a called family.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="A new or empty folder.")] = None,
    prefix: Annotated[str, Option(metavar="NAME", help="Starts every symbol.")] = "mb",
    masks: Annotated[
        str,
        Option(metavar="hook|trng", help="From a function of yours, or inline from the STM32's generator."),
    ] = "hook",
    check: Annotated[bool, Option(help="Compile it, and check its outputs in the emulator.")] = True,
    vectors: Annotated[Text, option("--vectors", "FILE", "Known answers for the check of a KEM.")] = None,
    toolchain: Annotated[
        Several, option("--toolchain", "gcc|clang", "For the check. Default: gcc if on PATH.")
    ] = None,
    opt: Annotated[Several, option("--opt", "O2", "For the README's command and the check.")] = None,
    profile: Annotated[
        Several, option("--profile", "P", "For the check, and the chip of --masks trng. Default: stm32l4r5.")
    ] = None,
) -> None:
    chosen = validate_options(LibraryOptions, {"prefix": prefix, "masks": masks.strip().lower()})
    if vectors and not check:
        raise BadInputError("is for the check, which --no-check turns off", key="--vectors")
    case = SweepOptions(
        what, variants=variants, shares=shares, orders=orders, params=params, bindings=bindings
    )
    options = case.config_keys() | {
        "toolchain": toolchain,
        "opt": opt,
        "profile": profile,
        "vectors": vectors,
    }
    _, sweep = select_sweep(what, options)
    with blaming_options(options):
        spec = only_run(sweep.runs)
    folder = output or Path(folder_name(spec, chosen))
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInputError(
            "exists and is not an empty folder; name another with --output", source=str(folder)
        )
    files = export_library(spec, chosen, sweep.blobs)
    if check:
        say("Compiling the library and checking it in the emulator")
        with tempfile.TemporaryDirectory(prefix="maskbench-") as scratch:
            write_folder(Path(scratch), files)
            try:
                checked = check_library(Path(scratch), spec, chosen, sweep.blobs)
            except RunFailedError as failure:
                say(f"{failure.status}: {failure.message}\nNothing was written; --no-check writes it anyway.")
                raise Exit(EXIT_FINDING) from None
        vector_note = f", with {checked.vector_cases} cases of the vectors" * bool(checked.vector_cases)
        print_line(
            f"Built with {checked.toolchain}: {checked.calls} calls gave the right output{vector_note}."
        )
        hook_note = ", through a hook that polls the generator" * (chosen.masks == "hook")
        print_line(
            f"One call takes {checked.cycles:,} cycles (modelled, {spec.profile}{hook_note}) "
            f"and draws {4 * checked.random_words:,} random bytes."
        )
    write_folder(folder, files)
    if spec.order and not spec.claim:
        print_line(f"It has no security claim: {spec.claim_note}", "yellow")
    print_line(f"Wrote {folder}. Its README.md has the command that builds it.")
