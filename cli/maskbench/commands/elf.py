"""`maskbench elf`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from maskbench.images import check_images
from maskbench.options import AsJson, CallOptions, Server, Text, with_option_groups
from maskbench.runners import finish, run_sweep
from maskbench.selection import blaming_options
from maskbench.terminal import print_json
from maskbench.views.prebuilt import print_prebuilt
from maskbench_core.errors import BadInputError
from maskbench_core.reading.attachments import is_path
from maskbench_core.reading.limits import MAX_FILE_BYTES
from maskbench_core.reading.text import read_file
from maskbench_core.sweeps.attaching import attach_files
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_worker.image.elf import Image


@with_option_groups()
def command(
    file: Annotated[
        Path,
        Argument(
            metavar="FILE", help="A linked Cortex-M4 ELF, from any toolchain. Without --call, it boots."
        ),
    ],
    call: CallOptions,
    shares: Annotated[Text, Option(metavar="N", help="How many shares each secret has.")] = None,
    profile: Annotated[
        Text, Option(metavar="P", help="A chip or a profile file. Default: stm32l4r5.")
    ] = None,
    rng: Annotated[Text, Option(metavar="R", help="trng (default), free, zero or cycles per word.")] = None,
    seed: Annotated[Text, Option(metavar="N", help="Decides the RNG's words. Default: 1.")] = None,
    max_cycles: Annotated[
        Text, Option(metavar="N", help="When it counts as endless. Default: 2,000,000,000.")
    ] = None,
    as_json: AsJson = False,
    server: Server = None,
) -> None:
    Image.load(read_file(file, MAX_FILE_BYTES), str(file))
    if profile and is_path(profile):
        profile = str(Path(profile).absolute())
    options = {"shares": shares, "profile": profile, "rng": rng, "seed": seed, "max_cycles": max_cycles}
    options |= call.config_keys()
    bench = {"elf": file.name, **{key: value for key, value in options.items() if value}}
    with blaming_options(options):
        config = attach_files(parse_config({"bench": bench}), file.parent)
        sweep = expand(config)
    if len(sweep.runs) > 1:
        raise BadInputError("takes one value for each option; for a sweep, put `elf` in a config")
    check_images(sweep)
    report = run_sweep(config, sweep, server=server)
    (result,) = report.results
    if as_json:
        print_json([result])
    else:
        print_prebuilt(result, server)
    finish(report)
