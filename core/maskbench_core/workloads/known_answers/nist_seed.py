"""The coins behind the `seed` of a NIST known-answer file: AES-256 CTR_DRBG (SP 800-90A), without
a derivation function."""

SEED_BYTES = 48
_KEY_BYTES = 32
_BLOCK_BYTES = 16


def draws(seed: bytes, sizes: list[int]) -> list[bytes]:
    """What consecutive requests for `sizes` bytes return."""
    state = bytes(
        left ^ right for left, right in zip(_stream(bytes(SEED_BYTES), SEED_BYTES), seed, strict=True)
    )
    drawn = []
    for size in sizes:
        whole_blocks = -(-size // _BLOCK_BYTES) * _BLOCK_BYTES
        stream = _stream(state, whole_blocks + SEED_BYTES)
        drawn.append(stream[:size])
        state = stream[whole_blocks:]
    return drawn


def _stream(state: bytes, size: int) -> bytes:
    """The state is a key and a counter, which is raised before each block."""
    # Here, so that commands that read no seed start without it.
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    encryptor = Cipher(algorithms.AES(state[:_KEY_BYTES]), modes.CTR(state[_KEY_BYTES:])).encryptor()
    return encryptor.update(bytes(_BLOCK_BYTES + size))[_BLOCK_BYTES:]
