"""Adds to a compiler's or a linker's words how to mend the commonest mistakes."""

import re

from maskbench_core.reading.attachments import NO_LINKS
from maskbench_worker.build.toolchain import NO_NEWLIB, Toolchain
from maskbench_worker.build.tools import BuildFailedError

_MISSING_FILE = re.compile(
    r"fatal error: (?:'(.+)' file not found|(.+): No such file or directory)"
    r"|(?:Could not find (?:include|incbin) file '(.+)'|can't open (.+) for reading|file not found: (.+))"
)
_UNDEFINED = re.compile(r"undefined reference to `(.+)'|undefined (?:hidden )?symbol: (.+)")
_STANDARD_HEADER = re.compile(
    r"(alloca|assert|complex|ctype|errno|fcntl|fenv|inttypes|locale|malloc|math|memory|setjmp|signal|std(io|lib|int)"
    r"|strings|time|unistd|wchar|wctype|sys/(types|param|time|stat))\.h"
)


def with_hint(failure: BuildFailedError, toolchain: Toolchain) -> BuildFailedError:
    """Raises CannotRunError where the fault is this machine's GCC, which has no C library."""
    if missing := _MISSING_FILE.search(failure.message):
        name = missing[missing.lastindex or 0]
        if _STANDARD_HEADER.fullmatch(name):
            toolchain.require_c_library(f"<{name}>")
        hint = (
            f"{name} was looked for beside the file that includes it, in the `includes` and in the C "
            "library. If it is in another folder, add that to `includes`; if your build generates it, "
            f"generate it first. And {NO_LINKS}"
        )
    elif undefined := _UNDEFINED.search(failure.message):
        hint = f"Add the source, object or archive that defines {undefined[1] or undefined[2]} to `sources`"
        hint += "" if toolchain.has_c_library else f". If it is the C library's: {NO_NEWLIB}"
    else:
        return failure
    return BuildFailedError(f"{failure.message}\n{hint}.", failure.log)
