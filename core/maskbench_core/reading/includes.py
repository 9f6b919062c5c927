"""What C and assembly may include, found without running the preprocessor."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from maskbench_core.reading.attachments import HEADER_SUFFIXES, LINKED_SUFFIXES, check_total, normalise
from maskbench_core.reading.trees import Tree, folder_of, joined
from maskbench_core.reading.values import as_list

_DIRECTIVE = re.compile(
    rb"""(?: (?:\#|%:)\s*(?:include|include_next|import|embed)\b\s* | __has_include\w*\s*\(\s* )
         (?:["<]([^">\n]+)[">] | (\w*))
       | \.(?:include|incbin)\b[\s\\]*(?:"([^"\n\\]+) | (\w*))""",
    re.VERBOSE,
)
_LITERAL = re.compile(r"""\s*["<]([^">]+)[">]\s*(?:/[/*].*)?""")


@lru_cache(maxsize=1024)
def directives(contents: bytes) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names that it includes under any condition, and the macros that compute further ones."""
    found = _DIRECTIVE.findall(re.sub(rb"\\\r?\n", b"", contents))
    names = tuple(
        os.fsdecode(in_c or in_assembly) for in_c, _, in_assembly, _ in found if in_c or in_assembly
    )
    return names, tuple((each[1] or each[3]).decode() for each in found if not (each[0] or each[2]))


def with_included(
    tree: Tree, sources: Iterable[str], searched: Sequence[str], defines: Mapping[str, object] = {}
) -> dict[str, bytes]:
    """The sources, and all that they may include from beside themselves or from the `searched` folders.

    A define may have a list of values."""
    files: dict[str, bytes] = {}
    wanted = dict.fromkeys(sources)
    while wanted:
        files |= (new := tree.read(wanted))
        check_total(len(files), sum(map(len, files.values())))
        named = [path for each, contents in new.items() for path in _named(tree, each, contents, searched)]
        wanted = dict.fromkeys(path for path in named if path not in files)
        if not wanted:
            wanted = dict.fromkeys(
                each for each in _computed(tree, files, searched, defines) if each not in files
            )
    return dict(sorted(files.items()))


def _named(tree: Tree, path: str, contents: bytes, searched: Sequence[str]) -> list[str]:
    names = () if path.endswith(LINKED_SUFFIXES) else directives(contents)[0]
    return _looked_up(tree, names, [folder_of(path), *searched])


def _looked_up(tree: Tree, names: Iterable[str], folders: Sequence[str]) -> list[str]:
    """In every folder, since the order differs between kinds of directive. Hidden files may hold tokens."""
    paths = []
    for name in map(normalise, names):
        is_hidden = any(part.startswith(".") and part != ".." for part in name.split("/"))
        for path in () if is_hidden or name.startswith("/") else (joined(each, name) for each in folders):
            if (found := tree.find(path)) and found.kind == "dead link":
                tree.pass_over(path, is_source=False)
            elif found and found.kind == "file":
                paths.append(path)
    return paths


def _computed(
    tree: Tree, files: Mapping[str, bytes], searched: Sequence[str], defines: Mapping[str, object]
) -> list[str]:
    """What a macro names, or if it is more than a name in quotes, every header that it could."""
    texts = {path: contents for path, contents in files.items() if not path.endswith(LINKED_SUFFIXES)}
    paths = []
    for path, contents in texts.items():
        folders = [folder_of(path), *searched]
        for macro in filter(None, directives(contents)[1]):
            meanings = [each for text in texts.values() for each in _definitions(macro, text)]
            meanings += map(str, as_list(defines.get(macro, [])))
            literals = [_LITERAL.fullmatch(each) for each in meanings]
            paths += _looked_up(tree, [each[1] for each in literals if each], folders)
            if not all(literals):
                paths += [each for one in folders for each in tree.files(one, "**/*", HEADER_SUFFIXES, False)]
    return paths


@lru_cache(maxsize=4096)
def _definitions(macro: str, contents: bytes) -> list[str]:
    found = re.findall(rb"#\s*define\s+%b\b((?:\\\r?\n|.)*)" % macro.encode(), contents)
    return [re.sub(r"\\\r?\n", "", os.fsdecode(each)) for each in found]
