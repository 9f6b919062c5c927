"""A git host that is a script in place of ssh, and the accounts and processes around it."""

import os
import shutil
from contextlib import contextmanager, suppress

import psutil

#: No account has it.
OTHER_UID = 54321

_SSH = """#!/bin/sh
here=$(dirname "$0")
test -e "$here/down" && { echo "Connection refused" >&2; exit 255; }
test -e "$here/silent" && { echo $$ > "$here/pid.new"; mv "$here/pid.new" "$here/pid"; exec sleep 300; }
for last; do :; done
exec sh -c "git ${last#git-}"
"""


class Host:
    """Serves any folder. The files `down` and `silent` make it refuse, and never answer."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        folder.mkdir()
        (folder / "ssh").write_text(_SSH)
        (folder / "ssh").chmod(0o755)
        monkeypatch.setenv("GIT_SSH_COMMAND", str(folder / "ssh"))

    def url(self, repo):
        return f"git@127.0.0.1:{repo.path}"

    @contextmanager
    def being(self, state):
        (self.folder / state).touch()
        yield
        (self.folder / state).unlink()

    def waiting_ssh(self):
        """The ssh that got no answer, once there is one."""
        with suppress(FileNotFoundError):
            return psutil.Process(int((self.folder / "pid").read_text()))
        return None


def break_git(folder, monkeypatch, word, action):
    """Has git do `action`, a shell command, in place of any command that has this word."""
    (programs := folder / "programs").mkdir()
    (programs / "git").write_text(
        f'#!/bin/sh\ncase "$*" in *"{word}"*) {action};; esac\nexec {shutil.which("git")} "$@"\n'
    )
    (programs / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def clones_in(cache):
    return sorted(path for path in cache.glob("repositories/*") if path.is_dir())
