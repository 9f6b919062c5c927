"""Any text as LaTeX that typesets it."""

import re
import unicodedata

from maskbench_core.reading.text import one_line

_LATEX = {
    **{char: f"\\{char}" for char in "#$%&_{}"},
    # After a line break, LaTeX would read a bracket or a star as that command's option.
    **{char: f"{{{char}}}" for char in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "\u00d7": r"$\times$",
    "\u00b7": r"$\cdot$",
    "\u2212": "$-$",
    "\u2013": r"\textendash{}",
    "\u2014": r"\textemdash{}",
    "\u2019": "'",
    "\u00b5": r"$\mu$",
    "\u03bc": r"$\mu$",
    "\u03b7": r"$\eta$",
    "\u00df": r"\ss{}",
    "\u00f8": r"\o{}",
}
_LONGEST_WORD = 16
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def _latex_character(char: str) -> str:
    if char in _LATEX or char.isascii():
        return _LATEX.get(char, char)
    base, *marks = list(unicodedata.normalize("NFD", char))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    # pdfLaTeX stops at a character that it has no glyph for.
    return f"{{[}}U+{ord(char):04X}{{]}}"


def latex_text(text: str) -> str:
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", one_line(text))))
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)


def breakable(text: str) -> str:
    """TeX breaks a line inside no name that has digits or underscores, however long it is."""
    words = unicodedata.normalize("NFC", one_line(text)).split(" ")
    pieces = (
        re.findall(r"[^_/=]{1,9}[_/=]?|.", word) if len(word) > _LONGEST_WORD else [word] for word in words
    )
    return " ".join(r"\hspace{0pt}".join(map(latex_text, each)) for each in pieces)
