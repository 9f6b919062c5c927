"""`maskbench new`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from maskbench.options import Text
from maskbench.terminal import printable
from maskbench_core.catalogue import scaffold
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.errors import BadInputError
from maskbench_core.reading import values
from maskbench_core.reading.attachments import DEFAULT_CONFIG


def command(
    folder: Annotated[Path, Argument(help="Where the files go. None is ever overwritten.")],
    family: Annotated[Text, Option(help="Make a variant of this family, rather than a function.")] = None,
    start: Annotated[Text, Option("--from", metavar="VARIANT", help="The variant to start from.")] = None,
    name: Annotated[Text, Option(help="Default: the folder's name.")] = None,
    adapter: Annotated[
        bool, Option("--adapter", help="For a KEM with its own key layout, which takes keys as bytes.")
    ] = False,
) -> None:
    if (start or adapter) and not family:
        raise BadInputError("goes with --family", key="--from" if start else "--adapter")
    name = name or scaffold.name_of_folder(folder)
    if family:
        files = scaffold.new_variant(
            name, load_catalogue(), values.name(family[:200]), start and values.name(start[:200]), adapter
        )
    else:
        files = scaffold.new_function(name)
    for path in (folder / each for each in files):
        if path.exists() or path.is_symlink():
            raise BadInputError("exists, so nothing was written; choose another folder", source=str(path))
        if blocker := next((parent for parent in path.parents if parent.is_file()), None):
            raise BadInputError("is a file, not a folder", source=str(blocker))
    for each, text in files.items():
        (folder / each).parent.mkdir(parents=True, exist_ok=True)
        (folder / each).write_text(text, encoding="utf-8")
        echo(printable(f"wrote {folder / each}"))
    echo(printable(f"next: maskbench run {shlex.quote(str(folder / DEFAULT_CONFIG))}"))
