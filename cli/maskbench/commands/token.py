"""`maskbench token`. It works on the database itself, so it runs on the server's machine."""

import re
from typing import Annotated

from typer import Argument, Option, Typer, echo

from maskbench.options import OnlyJson, Several
from maskbench.terminal import print_json, print_rows, shown_time
from maskbench.wiring import open_service
from maskbench_backend.services import tokens

group = Typer(no_args_is_help=True)


@group.command()
def create(
    name: Annotated[str, Argument(help="Whose it is.")],
    scope: Annotated[
        Several,
        Option("--scope", "--scopes", help="read, submit (the default; it includes read), worker or admin."),
    ] = None,
) -> None:
    """Make a token and print it. Only its hash is stored."""
    scopes = re.findall(r"[^\s,;]+", " ".join(scope or ["submit"]).lower())
    with open_service() as service:
        echo(tokens.create_token(service.database, name, scopes))


@group.command("list")
def list_tokens(as_json: OnlyJson = False) -> None:
    """List the tokens."""
    with open_service() as service:
        listed = tokens.list_tokens(service.database)
    if as_json:
        print_json(listed)
        return
    rows = [
        (token.name, " ".join(token.scopes), shown_time(token.created_at), shown_time(token.revoked_at))
        for token in listed
    ]
    print_rows(("name", "scopes", "created", "revoked"), rows, "There are no tokens.")


@group.command()
def revoke(name: str) -> None:
    """Refuse this token from now on."""
    with open_service() as service:
        tokens.revoke_token(service.database, name)
    echo(f"Revoked {name!r}.")
