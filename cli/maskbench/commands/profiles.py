"""`maskbench profiles`."""

from typing import Annotated

import typer

from maskbench.commands.run import AsJson
from maskbench.terminal import Column, print_json, print_table


def profiles(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Print this profile, to save and edit.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the chips that can be modelled, or print one as a file for --profile."""
    from maskbench_core.chips.profiles import load_profile, profile_names, profile_source

    if name and as_json:
        print_json(load_profile(name).model_dump(mode="json"))
    elif name:
        typer.echo(profile_source(name).decode(), nl=False)
    elif as_json:
        print_json([load_profile(each).model_dump(mode="json") for each in profile_names()])
    else:
        known = [load_profile(each) for each in profile_names()]
        print_table(
            [
                Column("profile", [each.name for each in known]),
                Column("MHz", [f"{each.clock_hz / 1e6:g}" for each in known], numeric=True),
                Column("wait states", [str(each.flash_wait_states) for each in known], numeric=True),
                Column("RAM KiB", [str(sum(bank.size for bank in each.ram) >> 10) for each in known], True),
                Column("description", [each.description for each in known], optional=True),
            ]
        )
