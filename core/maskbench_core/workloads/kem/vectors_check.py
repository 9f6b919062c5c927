"""Refuses a known-answer file before its sweep starts."""

from maskbench_core.catalogue.loading import Catalogue
from maskbench_core.catalogue.manifests import Family
from maskbench_core.errors import BadInputError
from maskbench_core.workloads.kem.vectors import KnownAnswer, sizes_of, written_vectors
from maskbench_core.workloads.kem.workload import KemWorkload
from maskbench_core.workloads.workload import load_workload


def check_vectors(data: bytes, source: str, name: str, catalogue: Catalogue) -> None:
    """Kyber's files and ML-KEM's have the same sizes and often no name, so the references tell them apart."""
    family = catalogue.family(name)
    answers = written_vectors(data, source, family)
    first = next((each for each in answers if not (each.invalid or each.key_check)), answers[0])
    twins = [
        other
        for other in catalogue.families.values()
        if other.kind == family.kind and other.name != family.name and sizes_of(other) == sizes_of(family)
    ]
    for twin in twins:
        if _agrees(twin, first) and not _agrees(family, first):
            message = f"holds the answer of {twin.name}, not of {family.name}"
            raise BadInputError(message, key=f"{first.name}: scheme", source=source)


def _agrees(family: Family, answer: KnownAnswer) -> bool:
    workload = load_workload(family, 1, {})
    if not isinstance(workload, KemWorkload):
        return False
    scheme = workload.scheme
    if answer.secret_key and answer.ciphertext:
        return scheme.decapsulate(answer.secret_key, answer.ciphertext) == answer.shared_key
    if answer.public_key and answer.encaps_coins:
        return scheme.encapsulate(answer.public_key, answer.encaps_coins)[0] == answer.shared_key
    if answer.keygen_coins:
        return bool({answer.public_key, answer.secret_key} & set(scheme.generate(answer.keygen_coins)))
    return False
