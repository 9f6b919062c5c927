"""What C and assembly may include, found without running the preprocessor."""

import os
import re

_DIRECTIVE = re.compile(
    rb"""(?: (?:\#|%:)\s*(?:include|include_next|import|embed)\b\s* | __has_include\w*\s*\(\s* )
         (?:["<]([^">\n]+)[">] | (\w*))
       | \.(?:include|incbin)\b[\s\\]*(?:"([^"\n\\]+) | (\w*))""",
    re.VERBOSE,
)


def directives(contents: bytes) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names that it includes under any condition, and the macros that compute further ones."""
    found = _DIRECTIVE.findall(re.sub(rb"\\\r?\n", b"", contents))
    names = tuple(
        os.fsdecode(in_c or in_assembly) for in_c, _, in_assembly, _ in found if in_c or in_assembly
    )
    return names, tuple((each[1] or each[3]).decode() for each in found if not (each[0] or each[2]))
