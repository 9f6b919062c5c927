"""From the plan of a run to the files of a library."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from maskbench_core.catalogue.bindings import Node
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.catalogue.own import own_catalogue
from maskbench_core.errors import BadInputError
from maskbench_core.reading.attachments import LINKED_SUFFIXES
from maskbench_core.records.specs import RunSpec
from maskbench_core.resources import firmware_dir
from maskbench_core.sweeps.library import LibraryOptions
from maskbench_worker.build.plan import Unit
from maskbench_worker.library import interface
from maskbench_worker.library.sources import SourceTree, closure_of, defines_of, identifiers, read, renaming
from maskbench_worker.run import files_of, profile_of
from maskbench_worker.subjects.subject import Subject
from maskbench_worker.subjects.variant import subject_of

HOOK = "mb_random_word"
#: The out-of-line generator of `rng = "prng"`, whose place the hook takes.
_GENERATOR = "mb_prng_next"
#: Those that the families' headers speak of.
_PUBLIC_CONSTANTS = ("MB_MODULUS", "MB_ETA1", "MB_ETA2")
_NOT_EXPORTED = ("runtime", "platforms")


def with_prefix(text: str, prefix: str) -> str:
    return re.sub(r"\bMB_", f"{prefix.upper()}_", re.sub(r"\bmb_", f"{prefix}_", text))


@contextmanager
def planned(spec: RunSpec, blobs: Mapping[str, bytes]) -> Iterator[Subject]:
    with subject_of(spec, blobs, load_catalogue(), profile_of(spec, blobs)) as subject:
        yield subject


def node_of(spec: RunSpec, blobs: Mapping[str, bytes]) -> Node:
    own = own_catalogue(load_catalogue(), files_of(spec, blobs), spec.variant_folders, spec.firmware)
    return own.resolve(spec.family, spec.variant, spec.shares, spec.params, spec.bindings)


def is_driver(unit: Unit) -> bool:
    return unit.source.name == "harness.c"


def is_runtime(unit: Unit) -> bool:
    return unit.source.parts[0] in _NOT_EXPORTED


def _is_shared(path: Path) -> bool:
    """Whether the file is one of those that all families build on."""
    return any(path.is_relative_to(firmware_dir().resolve() / folder) for folder in ("lib", "runtime"))


def _exported(subject: Subject) -> list[Unit]:
    return [unit for unit in subject.plan.units if not is_runtime(unit) and not is_driver(unit)]


def _beside_driver(subject: Subject, name: str) -> Unit:
    """A source of firmware/export, with the defines and include folders of the harness that it replaces."""
    driver = next(filter(is_driver, subject.plan.units))
    return replace(driver, source=Path("export", name), includes=(driver.source.parent, *driver.includes))


@dataclass
class _Packer:
    tree: SourceTree
    options: LibraryOptions
    #: The root's interface functions keep their plain names.
    public: dict[str, str]

    def add(self, unit: Unit, label: str = "", rename: Callable[[str], str] = str) -> None:
        defines = {key: value for key, value in defines_of(unit).items() if self.public.get(key) != value}
        if self.options.masks == "hook":
            defines[_GENERATOR] = self._way_to_hook(unit)
        folders = [part for part in unit.source.parent.parts if part not in ("gadgets", "schemes", "export")]
        self.tree.add(unit, interface.c_name("_".join([*folders, unit.source.stem]) + label), defines, rename)

    @staticmethod
    def _way_to_hook(unit: Unit) -> str:
        if unit.source.suffix == ".c":
            return HOOK
        uses_fpu = any(re.search(r"\bv(mov|ldm|ldr|pop)", read(path)) for path in closure_of(unit))
        return "mb_call_hook_keeping_fpu" if uses_fpu else "mb_call_hook"


def _add_unmasked_operations(packer: _Packer, masked: Subject, unmasked: Subject, source: str) -> None:
    """Key generation and encapsulation exist at one share, so the scheme goes in again under other names."""
    units = _exported(unmasked)
    scheme = [unit for unit in units if not _is_shared(unit.root / unit.source)]
    files = {path for unit in units for path in closure_of(unit)}
    own = identifiers(path for path in files if not _is_shared(path)) - identifiers(filter(_is_shared, files))
    names = {name: name.replace("mb_", "mb_unmasked_", 1) for name in own}
    present = {unit.source for unit in _exported(masked)}
    for unit in [*scheme, _beside_driver(unmasked, source)]:
        suffixed = {value: f"{value}_unmasked" for key, value in defines_of(unit).items() if key in own}
        packer.add(unit, "_one_share" * (unit in scheme), renaming(names | suffixed))
    for unit in units:
        if unit not in scheme and unit.source not in present:
            packer.add(unit)


def _check_exportable(root: Node) -> None:
    if root.own_form and (root.own_form.harness or root.shares == 1):
        reason = "keeps its key in a layout of its own" if root.own_form.harness else "has no masked key"
        raise BadInputError(f"{root.variant.name} {reason}, so it cannot be exported as a library")
    for _, node in root.walk():
        if given := next(
            (each for each in node.variant.sources if each.endswith((".s", *LINKED_SUFFIXES))), None
        ):
            raise BadInputError(f"a library consists of .c and .S files, and {node.label} has {given}")


def export_library(
    spec: RunSpec, options: LibraryOptions, blobs: Mapping[str, bytes] | None = None
) -> dict[str, bytes]:
    """The library's files, by their paths in its folder."""
    if spec.own_code or spec.prebuilt or spec.firmware:
        raise BadInputError("only a variant of an installed family can be exported as a library")
    if spec.unsupported:
        raise BadInputError(f"{spec.family} {spec.variant} is unsupported: {spec.unsupported}")
    blobs = blobs or {}
    spec = spec.model_copy(update={"rng": "prng" if options.masks == "hook" else "trng"})
    node = node_of(spec, blobs)
    _check_exportable(node)
    tree = SourceTree(interface.header_name(spec))
    with planned(spec, blobs) as subject:
        of_driver = defines_of(next(filter(is_driver, subject.plan.units)))
        kind = subject.scheme
        packer = _Packer(
            tree, options, {} if kind else {name: of_driver[name] for name in node.family.symbols}
        )
        for unit in _exported(subject):
            packer.add(unit)
        if options.masks == "hook":
            tree.add(_beside_driver(subject, "call_hook.S"), "call_hook", {})
        if kind:
            tree.add(_beside_driver(subject, "wipe.S"), "wipe", {})
            packer.add(_beside_driver(subject, kind.masked_interface))
            if spec.shares == 1:
                packer.add(_beside_driver(subject, kind.unmasked_interface))
            else:
                with planned(subject.borrowed_baseline or spec.at_one_share(), blobs) as unmasked:
                    _add_unmasked_operations(packer, subject, unmasked, kind.unmasked_interface)
    constants = {name: value for name, value in of_driver.items() if name in _PUBLIC_CONSTANTS}
    texts = tree.files | {
        tree.public_header: interface.public_header(spec, node, options, constants),
        "README.md": interface.readme(spec, node, subject.plan, options, profile_of(spec, blobs)),
    }
    return {name: with_prefix(text, options.prefix).encode() for name, text in sorted(texts.items())}
