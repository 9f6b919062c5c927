"""The layout of pqm4, mupq and PQClean: where their schemes are, and what each is built from."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Literal

from maskbench_core.errors import BadInputError
from maskbench_core.reading.attachments import HEADER_SUFFIXES, NO_LINKS, SOURCE_SUFFIXES
from maskbench_core.reading.includes import directives, with_included
from maskbench_core.reading.trees import Tree, folder_of, joined
from maskbench_core.records.specs import SchemeCode

API_HEADER = "api.h"
_KINDS: dict[str, Literal["kem", "signature"]] = {"kem": "kem", "sign": "signature"}
#: PQClean's names for code that no Cortex-M4 runs.
_OTHER_PLATFORMS = ("aarch64", "aesni", "avx", "avx2", "neon", "sse", "vec")
#: From pqm4's root to a scheme of PQClean.
_DEEPEST = len(["mupq", "pqclean", "crypto_kem", "scheme", "implementation"])
#: These drive the board, so ours take their place.
_OF_THE_BOARD = ("hal", "randombytes")
_SUBMODULES = "run `git submodule update --init --recursive` in the checkout"


def api_header(folder: str) -> str:
    return joined(folder, API_HEADER)


def scheme_folders(tree: Tree, start: str, pattern: str, typed: str) -> list[str]:
    """Those that the pattern names, or that the folders it names hold."""
    matched = tree.glob(start, pattern)
    is_pattern = bool({"*", "?"} & set(pattern))
    folders = [each for each in matched if tree.is_folder(each) and not (is_pattern and _is_foreign(each))]
    if found := [scheme for each in folders for scheme in _held_by(tree, each, _DEEPEST)]:
        return list(dict.fromkeys(found))
    if empty := _empty_folder(tree, start, pattern):
        raise BadInputError(
            f"{typed!r} holds no scheme, since {empty} is empty; if it is a submodule, {_SUBMODULES}"
        )
    if folders:
        raise BadInputError(
            f"{typed!r} has no {API_HEADER}, and neither has a folder below it. A scheme folder has one that "
            "declares crypto_kem_keypair or crypto_sign_keypair; other code is measured as a `function`"
        )
    if matched:
        name = posixpath.basename(matched[0])
        what = "is code for another processor" if _is_foreign(name) else "is no folder"
        raise BadInputError(f"{typed!r} matches {name}, which {what}; name the folder that has {API_HEADER}")
    raise BadInputError(f"{typed!r} matches no folder; paths are relative to the config")


def _is_foreign(folder: str) -> bool:
    return posixpath.basename(folder) in _OTHER_PLATFORMS


def _held_by(tree: Tree, folder: str, depth: int) -> Iterator[str]:
    if tree.find(api_header(folder)):
        yield folder
    elif depth:
        # Only these hold schemes in a checkout, and looking into the others would open their submodules.
        is_checkout = any(tree.is_folder(joined(folder, f"crypto_{each}")) for each in _KINDS)
        for pattern in ("crypto_*", "mupq", "pqclean") if is_checkout else ("*",):
            for each in tree.glob(folder, pattern):
                if tree.is_folder(each) and not _is_foreign(each):
                    yield from _held_by(tree, each, depth - 1)


def _empty_folder(tree: Tree, start: str, pattern: str) -> str | None:
    for piece in pattern.split("/"):
        if not tree.is_folder(start := joined(start, piece)):
            break
        if not list(tree.children(start)):
            return posixpath.basename(start)
    return None


def checkout_of(tree: Tree, folder: str) -> str | None:
    """The outermost of pqm4, mupq and PQClean, since its `common/` serves those inside it too."""
    if folder.count("/") < len(["scheme", "implementation"]):
        return None
    root = folder_of(folder_of(folder_of(folder)))
    for inner in ("pqclean", "mupq"):
        if posixpath.basename(root) == inner and tree.is_folder(joined(folder_of(root), "common")):
            root = folder_of(root)
    return root


def read_scheme(
    tree: Tree, folder: str, defines: Mapping[str, str | list[str]]
) -> tuple[SchemeCode, dict[str, bytes]]:
    """With every file that it needs under any value of the bench's defines, which it does not keep."""
    _check_links(tree, tree.glob(folder, "*"), SOURCE_SUFFIXES)
    sources = [each for each in tree.files(folder, "*", SOURCE_SUFFIXES) if _stem(each) not in _OF_THE_BOARD]
    if not sources:
        raise BadInputError(
            f"the folder {_shown(folder)} has an {API_HEADER}, but no .c, .S or .s file beside it; {NO_LINKS}"
        )
    root, api = checkout_of(tree, folder), api_header(folder)
    commons = _common_folders(tree, root) if root else []
    settings = tree.read([each for each in _settings(folder, root) if tree.is_file(each)])
    build_defines = {name: value for text in settings.values() for name, value in _defines_in(text)}

    def included(paths: list[str]) -> dict[str, bytes]:
        return with_included(tree, paths, [*commons, folder], build_defines | dict(defines))

    common_sources: list[str] = []
    while True:
        files = included([api, *sources, *common_sources])
        if (needed := _common_sources(tree, commons, files, sources)) == common_sources:
            break
        common_sources = needed
    names = {name for contents in files.values() for name in directives(contents)[0]}
    _check_links(tree, [joined(folder, name) for name in sorted(names)], HEADER_SUFFIXES)
    declarations = _without_comments(b"\n".join(included([api]).values()).decode("latin-1"))
    kind, namespace = _api_of(folder, declarations)
    code = SchemeCode(
        folder=folder,
        kind=kind,
        namespace=namespace,
        takes_context=all(f"{namespace}crypto_sign{each}_ctx" in declarations for each in ("", "_open")),
        sources=sources,
        common_sources=common_sources,
        common_folders=[each for each in commons if any(path.startswith(f"{each}/") for path in files)],
        build_defines=build_defines,
    )
    return code, files | settings


def _shown(folder: str) -> str:
    return "/".join(folder.split("/")[-3:])


def _check_links(tree: Tree, paths: list[str], suffixes: tuple[str, ...]) -> None:
    """Without one of its files, a scheme might still build, and be another scheme."""
    for path in paths:
        if (found := tree.find(path)) and found.kind == "dead link" and path.endswith(suffixes):
            tree.pass_over(path, is_source=True)
            raise BadInputError(
                f"{_shown(folder_of(path))}/{posixpath.basename(path)} is a link that leads nowhere; keep "
                f"the folder in its checkout, and if the link leads into a submodule, {_SUBMODULES}"
            )


def _common_folders(tree: Tree, root: str) -> list[str]:
    """pqm4's own comes first, and replaces parts of mupq's."""
    if tree.is_folder(mupq := joined(root, "mupq")) and not list(tree.children(mupq)):
        raise BadInputError(f"the submodule mupq, which has the hash functions, is empty; {_SUBMODULES}")
    return list(filter(tree.is_folder, (joined(root, "common"), joined(mupq, "common"))))


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _common_sources(tree: Tree, commons: list[str], files: Mapping[str, bytes], own: list[str]) -> list[str]:
    """A header brings the sources that are named after it: aes.h those of aes.c and aes-encrypt.S."""
    stems = {_stem(path) for path in files if folder_of(path) in commons and path.endswith(".h")}
    stems -= {*_OF_THE_BOARD, *map(_stem, own)}
    sources: list[str] = []
    for common in commons:
        replaced = set(map(_stem, sources))
        sources += [
            path
            for path in tree.files(common, "*", SOURCE_SUFFIXES, are_sources=False)
            if _stem(path) not in replaced
            and any(re.match(rf"{re.escape(each)}($|[-_])", _stem(path)) for each in stems)
        ]
    return sources


def _settings(folder: str, root: str | None) -> list[str]:
    """The makefiles in which mupq lets a scheme set its flags."""
    below = posixpath.relpath(f"/{folder}", f"/{root}").replace("/", "_")
    return [joined(folder, "config.mk"), *([joined(root, f"mk/{below}.mk")] if root else [])]


def _defines_in(makefile: bytes) -> Iterator[tuple[str, str]]:
    """Those that it gives under no condition and without a variable."""
    depth = 0
    for line in re.sub(r"\\\r?\n", " ", makefile.decode("latin-1")).splitlines():
        line = line.partition("#")[0].strip()
        depth += bool(re.match(r"ifn?(eq|def)\b", line)) - line.startswith("endif")
        if not depth and re.search(r"\bC(PP)?FLAGS\s*[+:]?=", line):
            for name, value in re.findall(r"[\s=]-D\s*([A-Za-z_]\w*)(?:=([\w.+-]*))?(?!\S)", line, re.ASCII):
                yield name, value or "1"


def _without_comments(text: str) -> str:
    return re.sub(r"(?s)/\*.*?(?:\*/|$)|//[^\n]*", " ", text)


def _api_of(folder: str, code: str) -> tuple[Literal["kem", "signature"], str]:
    """Its kind and its namespace, from api.h with all that it includes."""
    declared = re.findall(r"\b(\w{0,128})crypto_(kem|sign)_keypair\b", code, re.ASCII)
    for namespace, kind in declared:
        if re.search(rf"\b{namespace}CRYPTO_PUBLICKEYBYTES\b", code):
            return _KINDS[kind], namespace
    lacking = "CRYPTO_PUBLICKEYBYTES" if declared else "crypto_kem_keypair or crypto_sign_keypair"
    raise BadInputError(
        f"{_shown(folder)}/{API_HEADER} has no {lacking}, which the API of pqm4 and PQClean needs"
    )
