"""An engine that builds nothing, and misbehaves as the name of the run's function says."""

import ctypes
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from maskbench_core.errors import CannotRunError
from maskbench_core.records.messages import Offer
from maskbench_core.records.results import Outcome, Result

_hoard = []


def offer(fingerprint):
    return Offer(fingerprint=fingerprint, toolchains={"clang": "0"}, default_toolchain="clang")


def check_machine():
    pass


def execute(spec, blobs, *, require_sandbox=False):
    if spec.variant == "segfault":
        os.kill(os.getpid(), signal.SIGSEGV)
    if spec.variant == "bug":
        raise KeyError("oops")
    if spec.variant == "no_probe":
        raise CannotRunError("no probe is attached")
    if spec.variant == "hoard":
        _hoard.append(b"x" * (210 << 20))
    if spec.variant == "wait":
        (report := Path(os.environ["HANG_REPORT"])).touch()
        while report.exists():
            time.sleep(0.01)
    if spec.variant == "hang":
        compilers = [
            subprocess.Popen(["sleep", "600"], start_new_session=detached) for detached in (False, True)
        ]
        report = " ".join(map(str, [tempfile.mkdtemp(), os.getpid(), *(each.pid for each in compilers)]))
        Path(os.environ["HANG_REPORT"]).write_text(report + "\n")
        # Native code that keeps the interpreter's lock, so that no handler or thread can run.
        ctypes.PyDLL(None).sleep(600)
    return Outcome(result=Result.of(spec, "ok", cycles=os.getpid(), code_bytes=sum(map(len, blobs.values()))))
