"""Tests what the source declares. A proof assumes it, but not where a few executions disagree."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from maskbench_worker.analyses.proof import abi
from maskbench_worker.analyses.proof.abi import NoteKind
from maskbench_worker.analyses.proof.call import SymbolicCall
from maskbench_worker.analyses.proof.giving_up import GaveUpError
from maskbench_worker.analyses.proof.parities import bits_of
from maskbench_worker.analyses.proof.prover import Records, Words
from maskbench_worker.analyses.proof.sampling import Sampler

EXECUTIONS = 128
#: A short call can afford more, and so shows a rarer dependence.
_MOST_PAIRED, _PAIRED_WORDS = 8192, 1 << 22


def _refuse(notes: Records, is_wrong: NDArray[np.bool_], reason: str) -> None:
    if is_wrong.any():
        raise GaveUpError(reason, int(notes["address"][is_wrong.argmax()]))


def _declared(call: SymbolicCall, kind: NoteKind) -> Records:
    notes = call.prover.listed("declared")
    notes = notes[notes["kind"] == kind]
    distinct: Records = notes[np.unique(notes["word"], return_index=True)[1]]
    return distinct


def _in_pairs(call: SymbolicCall, sampler: Sampler, words: Words, frozen: int) -> Words:
    """Executions 2k and 2k + 1 have one secret. The run's own is among them, since it may be a rare one."""
    batches = []
    count = min(max(_PAIRED_WORDS // call.prover.found.words.count, EXECUTIONS), _MOST_PAIRED)
    for _ in range(count // abi.LANES):
        secrets = sampler.random_secrets(abi.LANES // 2)
        for part, drawn in zip(secrets, call.drawn, strict=True):
            part[: abi.LANES // 8] = drawn
        dealer = sampler.sharing([part.repeat(2, axis=0) for part in secrets])
        batches.append(sampler.sample(words, dealer, abi.LANES, frozen))
    return np.hstack(batches)


def _differs_in_a_pair(values: Words) -> NDArray[np.bool_]:
    return np.asarray((values[:, ::2] != values[:, 1::2]).any(axis=1))


def check_public_values(call: SymbolicCall, sampler: Sampler) -> None:
    """After composition has given the words their indices."""
    if len(notes := _declared(call, NoteKind.PUBLIC)):
        subject = "a value that is declared public"
        is_a_share = call.prover.listed("indices", notes["word"]) < abi.NO_INDEX
        is_a_mask = call.prover.listed("words", notes["word"])["taint"] & abi.Taint.SHARE == 0
        _refuse(notes, is_a_share | is_a_mask, f"{subject} is made of one share index, or of masks alone")
        varies = _differs_in_a_pair(_in_pairs(call, sampler, notes["word"], 0))
        _refuse(notes, varies, f"{subject} changes with the sharing or the masks")


def _is_balanced(bits: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return np.asarray(abs(bits.mean(axis=1) - 0.5) <= 0.25)


def check_last_shares(call: SymbolicCall, sampler: Sampler) -> None:
    """Each must be a function of the secret and of drawn shares, and those of any one index must hide it."""
    notes, shares = _declared(call, NoteKind.LAST_SHARE), call.prover.share_count
    if not len(notes):
        return
    words, every_index, subject = notes["word"], (1 << shares) - 1, "a value that is declared a last share"
    values = _in_pairs(call, sampler, words, every_index)
    _refuse(notes, _differs_in_a_pair(values), f"{subject} changes with masks that are no drawn shares")
    shows_secret = _is_balanced(bits_of(values))
    # Under equal secrets, two values that one draw hides are equal too.
    dealers = [sampler.sharing(each) for each in ([0 * part for part in call.drawn], call.drawn)]
    for index, dealer in product(range(shares), dealers):
        if (is_other := notes["index"] != index).any():
            bits = bits_of(sampler.sample(words, dealer, EXECUTIONS, every_index ^ 1 << index))
            is_bare, hider = (bits == bits[:, :1]).all(axis=1), f"a drawn share of index {index}"
            _refuse(notes, is_other & _by_word(shows_secret & is_bare), f"{subject} is not hidden by {hider}")
            _refuse(
                notes, is_other & _by_word(_has_twin(bits)), f"{subject} and another have {hider} in common"
            )


def _by_word(of_bits: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.asarray(of_bits.reshape(-1, 32).any(axis=1))


def _has_twin(bits: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Another bit that always equals it, or never does."""
    patterns = np.ascontiguousarray(np.packbits(bits ^ bits[:, :1], axis=1)).view(f"V{EXECUTIONS // 8}")
    _, which, counts = np.unique(patterns.ravel(), return_inverse=True, return_counts=True)
    return np.asarray(_is_balanced(bits) & (counts[which] > 1))
