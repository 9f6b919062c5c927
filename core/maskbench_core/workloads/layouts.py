"""Where the shares of a user's secret lie, and in what form."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskbench_core.analyses.secrets import Secret
from maskbench_core.workloads.sharings import WORD_BITS


def stored_shares(secret: Secret, shares: int) -> int:
    return 1 if secret.masking == "plain" else shares


def value_count(secret: Secret) -> int:
    """A word of 64 bits is dealt as two values."""
    return secret.words * max(secret.bits // WORD_BITS, 1)


def strides(secret: Secret, shares: int) -> tuple[int, int]:
    """In bytes: from a share to the next of its word, and from a word to the next in its share."""
    size, count = secret.bits // 8, stored_shares(secret, shares)
    if len(secret.symbols) > 1:
        return 0, secret.word_stride or size
    if secret.interleaved:
        share_stride = secret.share_stride or size
        return share_stride, secret.word_stride or count * share_stride
    word_stride = secret.word_stride or size
    return secret.share_stride or secret.words * word_stride, word_stride


def offsets(secret: Secret, shares: int) -> NDArray[np.int64]:
    """Of each byte from its symbol: by share, word and byte."""
    share, word, byte = np.ogrid[: stored_shares(secret, shares), : secret.words, : secret.bits // 8]
    share_stride, word_stride = strides(secret, shares)
    return np.asarray((secret.offset or 0) + share * share_stride + word * word_stride + byte, np.int64)


def as_bytes(secret: Secret, sharings: NDArray[Any]) -> NDArray[np.uint8]:
    """From an array whose last axes are value and share, one whose last axis runs as `offsets` does."""
    size = secret.bits // 8
    words = np.moveaxis(sharings, -1, -2).astype(f"<u{min(size, 4)}", order="C").view(f"<u{size}")
    for share in range(1, words.shape[-2]):
        if by := share * secret.rotate % secret.bits:
            words[..., share, :] = words[..., share, :] >> by | words[..., share, :] << secret.bits - by
    return words.view(np.uint8).reshape(*words.shape[:-2], -1)


def fills_its_symbols(secret: Secret) -> bool:
    """Whether nothing that was declared says that they hold anything else."""
    return secret.offset is secret.share_stride is secret.word_stride is None


def as_declared(secret: Secret, shares: int) -> str:
    """Such as `uint8_t [2][16]`."""
    has_all_shares = secret.masking != "plain" and len(secret.symbols) == 1
    sizes = [shares] * has_all_shares + [secret.words]
    array = "".join(f"[{size}]" for size in (reversed(sizes) if secret.interleaved else sizes))
    placing = secret.model_dump(include={"offset", "share_stride", "word_stride"}, exclude_none=True)
    keys = ", ".join(f"{key} {value:,}" for key, value in placing.items())
    return f"`uint{secret.bits}_t {array}`" + f" with {keys}" * bool(keys)
