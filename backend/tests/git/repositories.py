"""Throw-away git repositories, and a gadget in which faults can be planted."""

import os
import subprocess

CONFIG = """
[[bench]]
function = "bench"
sources = ["src/*.c"]
shares = 2
toolchain = "clang"
secrets = [{ symbol = "x" }]
"""
_GADGET = """#include <maskbench.h>
uint32_t x[NSHARES][1];
MB_NOINLINE static void refresh(void)
{{
    for (unsigned round = 0; round < {refreshes}; round++) {{
        uint32_t mask = mb_random();
        x[0][0] ^= mask;
        x[1][0] ^= mask;
    }}
}}
/* Its size is the same whatever the two numbers are. */
__attribute__((naked, noinline)) static void spin(void)
{{
    __asm__("sub sp, #{frame}; movs r0, #{spins}; 1: subs r0, #1; bne 1b; add sp, #{frame}; bx lr");
}}
int bench(void)
{{
    uint32_t before = x[0][0] ^ x[1][0];
    refresh();
    spin();
    return (x[0][0] ^ x[1][0]) != {expected};
}}
"""
BROKEN_LINE = 21


def gadget(spins=10, frame=64, refreshes=2, expected="before"):
    return _GADGET.format(spins=spins, frame=frame, refreshes=refreshes, expected=expected)


class Repo:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        identity = {
            f"GIT_{who}_{what}": "Zoë" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
        }
        environment = os.environ | identity | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "-c", "protocol.file.allow=always", *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.path, env=environment, check=True, capture_output=True, text=True
        ).stdout.strip()

    def write(self, files):
        """None deletes a file."""
        for name, text in files.items():
            (path := self.path / name).parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if text is not None:
                path.write_bytes(text.encode() if isinstance(text, str) else text)

    def commit(self, message, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def plant(self, message, **gadget_options):
        return self.commit(message, {"src/my gadget.c": gadget(**gadget_options)})
