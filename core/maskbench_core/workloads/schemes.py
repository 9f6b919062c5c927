"""The table of the kinds of scheme. A family's manifest names its kind; a gadget has no row."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from maskbench_core.catalogue.loading import Catalogue
from maskbench_core.catalogue.manifests import Family
from maskbench_core.errors import BadInputError, unknown
from maskbench_core.workloads.kem import library, own, vectors, vectors_check
from maskbench_core.workloads.workload import Trial


@dataclass(frozen=True)
class SchemeKind:
    """Each has one masked operation, and takes its unmasked baseline and the others from one share."""

    name: str
    masked_operation: str
    #: By the field of a result that has its cycles.
    other_operations: Mapping[str, str]
    #: From a user's file and its name: the known answers that the workload takes, and the check before a job.
    read_vectors: Callable[[bytes, str, Family], Sequence[Any]]
    check_vectors: Callable[[bytes, str, str, Catalogue], None]
    #: The function from a workload and a `Random` to its `dealing.Secrets`. It loads NumPy, which is slow.
    secrets: str
    masked_key_bytes: Callable[[Family, int], int]
    #: Of an exported library, in firmware/export: the templates of its header, its sources and its checker.
    header_templates: Callable[[Family], Sequence[str]]
    masked_interface: str
    unmasked_interface: str
    checker: str
    #: From a workload, the calls that only a library has.
    library_checks: Callable[[Any, Random], Iterable[Trial]]
    #: For a variant in one of the family's `own_forms`: its known answers and its workload, from ours.
    own_answers: Callable[[str, Any], Sequence[Any]]
    own_workload: Callable[[str, Any], Any]
    #: Over its families in the catalogue. By default its name.
    heading: str = ""


KEM = SchemeKind(
    name="kem",
    masked_operation="decapsulation",
    other_operations={
        "keygen_cycles": "key generation",
        "encaps_cycles": "encapsulation",
        "key_check_cycles": "secret key check",
        "public_key_check_cycles": "public key check",
    },
    read_vectors=vectors.read_vectors,
    check_vectors=vectors_check.check_vectors,
    secrets="maskbench_core.workloads.kem.secrets:secrets_of",
    masked_key_bytes=library.masked_key_bytes,
    header_templates=library.header_templates,
    masked_interface="masked_interface.c",
    unmasked_interface="unmasked_interface.c",
    checker="check_kem.c",
    library_checks=library.checks,
    own_answers=own.answers_for,
    own_workload=own.workload_for,
    heading="KEMs",
)
SCHEME_KINDS = {each.name: each for each in [KEM]}


def scheme_of(family: Family) -> SchemeKind | None:
    if family.is_scheme and family.kind not in SCHEME_KINDS:
        raise BadInputError(unknown(f"kind of {family.name}", family.kind, ["gadget", *SCHEME_KINDS]))
    return SCHEME_KINDS.get(family.kind)
