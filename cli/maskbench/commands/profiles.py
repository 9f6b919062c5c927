"""`maskbench profiles`."""

from typing import Annotated

from typer import Argument, echo

from maskbench.options import AsJson, Text
from maskbench.terminal import print_as, print_json
from maskbench.views.boards import print_profiles
from maskbench_core.chips.profiles import load_profile, profile_names, profile_source


def command(
    name: Annotated[Text, Argument(metavar="[NAME]", help="Print this profile, to save and edit.")] = None,
    as_json: AsJson = False,
) -> None:
    if name and as_json:
        print_json(load_profile(name))
    elif name:
        echo(profile_source(name).decode(), nl=False)
    else:
        print_as(as_json, [load_profile(each) for each in profile_names()], print_profiles)
