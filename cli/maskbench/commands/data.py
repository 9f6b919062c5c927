"""`maskbench data`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, echo

from maskbench.wiring import open_service
from maskbench_backend.services import pruning, transfer
from maskbench_core.errors import BadInputError

group = Typer(no_args_is_help=True)


def _summary(counts: Counter[str]) -> str:
    return ", ".join(f"{table}: {counts[table]:,}" for table in ("jobs", "results", "artifacts", "tokens"))


@group.command("export")
def export_store(
    file: Annotated[Path, Argument(help="Such as store.jsonl.gz.")],
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Write everything to one file, even while a server runs."""
    if file.exists() and not file.is_file():
        raise BadInputError("is not a regular file; name the file to write", source=str(file))
    if file.exists() and not force:
        raise BadInputError("exists; --force replaces it", source=str(file))
    with open_service() as service:
        echo(f"Exported {_summary(transfer.export_store(service.database, file))}.")


@group.command("import")
def import_store(file: Path) -> None:
    """Add an exported file to the store. Jobs that it already has are skipped."""
    with open_service() as service:
        echo(f"Imported {_summary(transfer.import_store(service.database, file))}.")


@group.command()
def prune(
    older_than: Annotated[
        int, Option(min=0, max=100_000, metavar="DAYS", help="Keep newer runs' artifacts.")
    ],
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Delete the ELF files, maps and profiles of old runs. Results and logs stay."""
    with open_service() as service:
        pruned = pruning.prune(service.database, older_than, dry_run=dry_run)
    verb = "Would delete" if dry_run else "Deleted"
    echo(f"{verb} {pruned.artifacts:,} artifacts, freeing {pruned.freed_bytes:,} bytes.")
