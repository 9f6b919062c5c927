"""Rows that packages outside maskbench add to its tables. docs/architecture.md shows one."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from importlib import import_module
from importlib.util import find_spec
from inspect import get_annotations
from typing import Any, TypeVar

from pydantic import BaseModel, create_model

from maskbench_core.errors import BadInputError

_VARIABLE = "MASKBENCH_EXTENSIONS"
Model = TypeVar("Model", bound=type[BaseModel])


def extension_folders() -> dict[str, str]:
    """By the name of each package that the environment lists."""
    folders = {}
    for name in os.environ.get(_VARIABLE, "").replace(",", " ").split():
        if not (name.isidentifier() and (found := find_spec(name)) and found.submodule_search_locations):
            raise BadInputError(f"Python finds no package {name[:80]!r}", key=_VARIABLE)
        folders[name] = next(iter(found.submodule_search_locations))
    return folders


def added(table: str) -> list[Any]:
    """The `ROWS` of the extensions' modules of that name."""
    modules = [f"{package}.{table}" for package in extension_folders()]
    return [row for module in modules if find_spec(module) for row in import_module(module).ROWS]


def _check_distinct(names: Iterable[str]) -> None:
    if taken := [name for name, count in Counter(names).items() if count > 1]:
        raise BadInputError(f"the name {taken[0]!r} is taken", key=_VARIABLE)


def by_name(rows: list[Any]) -> dict[str, Any]:
    _check_distinct(row.name for row in rows)
    return {row.name: row for row in rows}


def _own_fields(model: Any) -> list[str]:
    return [name for name in get_annotations(model) if name in getattr(model, "model_fields", ())]


def extended(*mixins: type[BaseModel], **optional: type) -> Callable[[Model], Model]:
    """Gives a model the fields of a table's rows. Those that it declares itself are known to mypy too."""

    def extend(model: Any) -> Any:
        bases = [each for each in mixins if not issubclass(model, each)]
        declared = {name: each.annotation for name, each in model.model_fields.items()}
        fields: dict[str, Any] = {
            name: (kind | None, None) for name, kind in optional.items() if declared.get(name) != kind | None
        }
        # Rows may share a field by inheriting it from the same class.
        _check_distinct(name for each in model.__mro__[1:] for name in _own_fields(each))
        _check_distinct([*declared, *fields, *(name for each in bases for name in each.model_fields)])
        if not (bases or fields):
            return model
        return create_model(
            model.__name__,
            __base__=(*bases, model),
            __module__=model.__module__,
            __doc__=model.__doc__,
            **fields,
        )

    return extend
