"""Which files of a variant's folder or of a firmware tree travel with a run."""

import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from maskbench_core.errors import BadInputError
from maskbench_core.reading.attachments import (
    DEFAULT_CONFIG,
    FOLDER_SUFFIXES,
    LINKED_SUFFIXES,
    SOURCE_SUFFIXES,
    normalise,
    stays_inside,
)
from maskbench_core.reading.includes import with_included
from maskbench_core.reading.text import read_toml
from maskbench_core.reading.trees import Tree, joined

VARIANT_MANIFEST = "variant.toml"
VARIANT_INPUTS = (*SOURCE_SUFFIXES, *LINKED_SUFFIXES)


def variant_files(tree: Tree, folder: str) -> dict[str, bytes]:
    """Its manifest, the sources that this names, and what they include. A bad manifest is refused later."""
    if not tree.files(folder, VARIANT_MANIFEST, (VARIANT_MANIFEST,)):
        return {}
    manifest = tree.read([path := joined(folder, VARIANT_MANIFEST)])
    written: dict[str, Any] = {}
    with suppress(BadInputError):
        written = {key.lower(): value for key, value in read_toml(manifest[path], path).items()}
    sources = variant_inputs(tree, folder, _paths(written["sources"]) if "sources" in written else None)
    searched = [folder, *(joined(folder, each) for each in _paths(written.get("includes")))]
    defines = written["defines"] if isinstance(written.get("defines"), Mapping) else {}
    return manifest | with_included(tree, sources, searched, defines)


def variant_inputs(tree: Tree, folder: str, patterns: Sequence[str] | None) -> list[str]:
    """Without patterns those in the folder itself, but for what a compiler has made of the others."""
    if patterns is not None:
        found = (each for pattern in patterns for each in tree.files(folder, pattern, VARIANT_INPUTS))
        return list(dict.fromkeys(found))
    by_stem: dict[str, list[str]] = {}
    for suffixes in ((".c", ".S"), (".s",), (".o",), (".a",)):
        taken = set(by_stem)
        for path in (each for suffix in suffixes for each in tree.files(folder, f"*{suffix}", suffixes)):
            if (stem := posixpath.splitext(path)[0]) not in taken:
                by_stem.setdefault(stem, []).append(path)
    return [path for paths in by_stem.values() for path in paths]


def _paths(written: Any) -> list[str]:
    paths = (
        [normalise(each) for each in written if isinstance(each, str)] if isinstance(written, list) else []
    )
    return list(filter(stays_inside, paths))


def firmware_paths(tree: Tree, folder: str) -> list[str]:
    """Its sources, headers and manifests, but neither hidden ones nor its config."""
    config = joined(folder, DEFAULT_CONFIG)
    return [path for path in tree.files(folder, "**/*", FOLDER_SUFFIXES, are_sources=False) if path != config]
