"""`maskbench list`."""

from typing import Annotated

from typer import Argument

from maskbench.options import AsJson, Text
from maskbench.terminal import print_json
from maskbench.views.catalogue import print_families, print_family
from maskbench_core.catalogue.loading import load_catalogue


def command(
    family: Annotated[Text, Argument(help="Show this family's variants and parameters.")] = None,
    as_json: AsJson = False,
) -> None:
    catalogue = load_catalogue()
    chosen = family and catalogue.family(family.strip().lower().replace("_", "-"))
    families = [chosen] if chosen else list(catalogue.families.values())
    if as_json:
        print_json(families)
    elif chosen:
        print_family(chosen)
    else:
        print_families(families)
