"""The process that loads the engine once, forks the processes that execute runs, and kills them.

It has one thread, so forking is safe, and never runs native code, so it always notices that its
parent is gone, even after SIGKILL. Then it leaves nothing behind.
"""

import ctypes
import gc
import importlib
import os
import shutil
import signal
import sys
import tempfile
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from types import ModuleType
from typing import NoReturn

import psutil

from maskbench_core.chips.boards import BoardError
from maskbench_core.errors import BadInputError, CannotRunError, MaskbenchError
from maskbench_worker import installation
from maskbench_worker.failure import MachineError, RefusedTestError
from maskbench_worker.serving.pool.messages import Answer, Checkup, Inspection, Request, Task

#: A process that has grown beyond this is replaced after its run.
_MAX_RESIDENT_BYTES = 200 << 20
_PR_SET_PDEATHSIG = 1


def kill_tree(pid: int) -> None:
    """Kills the process's group, and its descendants that have left the group."""
    strays = []
    with suppress(OSError, psutil.Error):
        os.killpg(pid, signal.SIGSTOP)
        strays = psutil.Process(pid).children(recursive=True)
    with suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    for stray in strays:
        with suppress(psutil.Error):
            stray.kill()


def _answer(engine: ModuleType, task: Request) -> Answer:
    answer = _attempt(engine, task)
    is_trusted = not isinstance(task, Task) or installation.current().is_intact()
    return answer if is_trusted else Answer(is_outdated=True)


def _attempt(engine: ModuleType, task: Request) -> Answer:
    try:
        installation.current().restore_copy()
        if isinstance(task, Inspection):
            return Answer(board=engine.inspect(task))
        if isinstance(task, Checkup):
            engine.check_machine()
            return Answer()
        if not installation.current().is_intact():
            return Answer(is_outdated=True)
        on_board = {"probe": task.probe} if task.probe else {}
        outcome = engine.execute(task.spec, task.blobs, require_sandbox=task.require_sandbox, **on_board)
    except BoardError as error:
        return Answer(refusal=str(error), is_board_error=True, condition=error.condition)
    except RefusedTestError as error:
        return Answer(error.outcome, refusal=str(error), is_bad_input=True)
    except (BadInputError, CannotRunError) as error:
        return Answer(refusal=str(error), is_bad_input=isinstance(error, BadInputError))
    except MachineError as error:
        return Answer(crash=str(error))
    except Exception as error:
        return Answer(crash=f"{type(error).__name__}: {error}\n{traceback.format_exc()}")
    return Answer(outcome, is_worn_out=psutil.Process().memory_info().rss > _MAX_RESIDENT_BYTES)


def _be_child(engine: ModuleType, tasks: Connection, scratch: str) -> NoReturn:
    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
        os.environ["TMPDIR"] = tempfile.tempdir = scratch
        while True:
            tasks.send(_answer(engine, tasks.recv()))
    finally:
        os._exit(1)


def _serve(engine: ModuleType, parent: Connection) -> None:
    """Answers None, followed by a socket, with a new child's id, and a child's id with its exit code."""
    scratch_folders: dict[int, str] = {}

    def end(pid: int) -> int:
        kill_tree(pid)
        _, status = os.waitpid(pid, 0)
        shutil.rmtree(scratch_folders.pop(pid), ignore_errors=True)
        return os.waitstatus_to_exitcode(status)

    try:
        while True:
            if (pid := parent.recv()) is not None:
                parent.send(end(pid))
                continue
            with Connection(recv_handle(parent)) as tasks:
                scratch = tempfile.mkdtemp(prefix="maskbench-")
                if (pid := os.fork()) == 0:
                    parent.close()
                    _be_child(engine, tasks, scratch)
            scratch_folders[pid] = scratch
            # Here too, so that the group exists before anyone can ask to kill it.
            with suppress(OSError):
                os.setpgid(pid, pid)
            parent.send(pid)
    finally:
        for pid in list(scratch_folders):
            end(pid)


def main(descriptor: str, engine_name: str, code_revision: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    parent = Connection(int(descriptor))
    with suppress(EOFError, ConnectionError):
        try:
            gc.disable()
            loaded = installation.hold(code_revision).fingerprint
            engine = importlib.import_module(engine_name)
            offer = engine.offer(loaded)
        except Exception as error:
            is_expected = isinstance(error, MaskbenchError)
            parent.send(str(error) if is_expected else f"{type(error).__name__}: {error}")
            return
        # The collector would otherwise write to, and so copy, every page that the children share.
        gc.freeze()
        gc.enable()
        parent.send(offer)
        _serve(engine, parent)


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)
