"""A group of commands that loads only the one that is asked for."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_group


def lazy_group(commands: Mapping[str, str]) -> type[TyperGroup]:
    """Takes the help of each, by name. Its module has a function `command`, or a Typer `group`."""

    class LazyGroup(TyperGroup):
        def __init__(self, **settings: Any) -> None:
            super().__init__(**settings)
            # Enough to list a command, and to suggest it for a mistyped one.
            for name, summary in commands.items():
                self.add_command(TyperCommand(name, help=summary))

        def resolve_command(self, ctx: Any, args: list[str]) -> Any:
            if args[0] in commands:
                self.add_command(_load(args[0], commands[args[0]]))
            return super().resolve_command(ctx, args)

    return LazyGroup


def _load(name: str, summary: str) -> Any:
    module = import_module(f"maskbench.commands.{name}")
    holder = typer.Typer(rich_markup_mode=None)
    if hasattr(module, "group"):
        holder.add_typer(module.group, name=name, help=summary)
    else:
        holder.command(name, help=summary)(module.command)
    return get_group(holder).commands[name]
