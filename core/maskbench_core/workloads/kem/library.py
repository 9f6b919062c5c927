"""What an exported KEM has beyond the benchmark."""

from collections.abc import Iterator
from random import Random

from maskbench_core.catalogue.manifests import Family
from maskbench_core.workloads.kem.workload import DEGREE, KemWorkload
from maskbench_core.workloads.workload import Trial


def masked_key_bytes(family: Family, shares: int) -> int:
    """Of an mb_kem_key: 16-bit shares of the secret vector, the public key, its hash and z."""
    scope = family.scope(shares, {})
    return 2 * DEGREE * int(scope["rank"]) * shares + int(scope["public_key_bytes"]) + 64


def header_templates(family: Family) -> list[str]:
    return ["kem", "key_checks"] if family.constants.get("fips_203") else ["kem"]


def checks(workload: KemWorkload, random: Random) -> Iterator[Trial]:
    pair = workload.exchange(random)
    label = "a key that the library masks"
    yield workload.decapsulation(label, pair.secret_key, pair.ciphertext, pair.shared_key, None)
