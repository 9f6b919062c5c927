"""The code and firmware that a process stands for, whatever is edited after it has started.

Firmware is read once, and runs use a copy of exactly the bytes that went into the fingerprint. Modules are
imported from their own places, some only when a run needs them, so those files are watched instead.
"""

import shutil
from contextlib import suppress

from maskbench_core.resources import use_firmware
from maskbench_host.folders import cache_dir
from maskbench_worker import cache
from maskbench_worker.failure import MachineError
from maskbench_worker.fingerprint import (
    Stamps,
    code_files,
    digest_of,
    is_untouched,
    read_firmware,
    read_installation,
    revision_of,
)

#: A write may meet a deletion of the cache.
_WRITES = 3


class Installation:
    def __init__(self, code_revision: str | None = None) -> None:
        """`code_revision` is from before this process imported anything. Without it, from now."""
        self._code = code_files()
        self._code_revision = code_revision or revision_of(self._code)
        self.fingerprint, self._firmware, _ = read_installation()
        # Named by its contents, since its path is in the commands, and so the keys, of users' objects.
        self.firmware_copy = cache_dir() / "firmware" / digest_of(self._firmware)
        self._copy_stamps: Stamps = {}

    def restore_copy(self) -> None:
        """Writes the copy unless it is whole. The cache may be deleted at any time."""
        cache.note_use(self.firmware_copy)
        if self._copy_stamps and is_untouched(self._copy_stamps):
            return
        self._copy_stamps = {}
        cause = "it does not keep its files"
        for _ in range(_WRITES):
            try:
                with cache.turn(self.firmware_copy):
                    if self._copy_is_whole():
                        return
                    self._write_copy()
                    if self._copy_is_whole():
                        return
            except OSError as error:
                cause = error.strerror or cause
        raise MachineError(f"cannot write to {self.firmware_copy.parent}: {cause}")

    def _copy_is_whole(self) -> bool:
        with suppress(OSError):
            files, stamps = read_firmware(self.firmware_copy)
            if files == self._firmware:
                self._copy_stamps = stamps
        return bool(self._copy_stamps)

    def _write_copy(self) -> None:
        if self.firmware_copy.is_file():
            self.firmware_copy.unlink()
        with suppress(FileNotFoundError):
            shutil.rmtree(self.firmware_copy)
        self.firmware_copy.mkdir(parents=True)
        for name, contents in self._firmware.items():
            path = self.firmware_copy / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents)
            # A compiler's message may lead someone here, where an edit would be lost.
            path.chmod(0o444)
        cache.note_growth(sum(map(len, self._firmware.values())))

    def is_intact(self) -> bool:
        """Whether all that the process has read since `restore_copy` is what the fingerprint names."""
        return revision_of(self._code) == self._code_revision and is_untouched(self._copy_stamps)


_held: Installation | None = None


def hold(code_revision: str) -> Installation:
    """From now on, this process and its children read the copy of the firmware."""
    global _held
    _held = Installation(code_revision)
    _held.restore_copy()
    # The limit may have been lowered, and a warm cache sees no write that would trim it.
    cache.note_growth(0)
    use_firmware(_held.firmware_copy)
    return _held


def current() -> Installation:
    """Outside a pool, the files as they are now."""
    return _held or Installation()
