"""What an analysis varies in a decapsulation."""

from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.random import Generator

from maskbench_core.workloads.dealing import Deal, Reader, Secrets, Shared, Values, expect, mask
from maskbench_core.workloads.kem.workload import DEGREE, KemWorkload
from maskbench_core.workloads.sharings import Arithmetic, pack_words


def secrets_of(workload: KemWorkload, random: Random) -> Secrets:
    """The ciphertext is valid but for its last coefficient, so all traces give the same rejection key.

    The drawn secret is the real key, under which the comparison matches up to its very last step.
    """
    exchange, shares, sharing = workload.exchange(random), workload.case.shares, Arithmetic(workload.modulus)
    ciphertext = workload.altered(exchange.ciphertext, workload.coefficients + DEGREE - 1)
    rejection_key = np.frombuffer(workload.scheme.decapsulate(exchange.secret_key, ciphertext), np.uint8)

    def deal(parts: Sequence[Values], generator: Generator) -> Deal:
        key = np.moveaxis(mask(sharing, parts[0], shares, generator), -1, 1).astype("<u2", order="C")

        def check(read: Reader) -> None:
            expect("of the rejection key, byte", read("mb_shared_key"), rejection_key)
            refreshed = read("mb_key").view("<u2")[:, : key[0].size].reshape(key.shape)
            expect("of the refreshed key, coefficient", refreshed.sum(axis=1) % sharing.modulus, parts[0])

        return Deal({"mb_key": key}, check)

    public = {
        "mb_key": workload.masked_key(exchange.secret_key, random),
        "mb_ciphertext": ciphertext,
        "mb_size": pack_words([len(ciphertext)]),
    }
    real_key = [workload.secret_vector(exchange.secret_key)]
    key = Shared.share_by_share("mb_key", sharing, workload.coefficients, shares, bits=16)
    return Secrets([key], deal, public, drawn=real_key, outputs=[key])
