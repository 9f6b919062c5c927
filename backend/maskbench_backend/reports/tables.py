"""Tables as Markdown and as LaTeX with booktabs. Whatever a cell holds, it stays text."""

import re
import unicodedata
from collections.abc import Iterator

from maskbench_backend.reports.model import Table, TableFormat, TableRow
from maskbench_core.reading.text import printable

_MISSING = "\u2013"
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
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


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


def markdown_text(text: str) -> str:
    escaped = re.sub(r"([\\`*_\[\]<>|&~$#!@]|:(?=//)|(?<=www)\.)", r"\\\1", one_line(text))
    # At the start of a paragraph, these would open a list or a rule.
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))", r"\1\\", escaped)


def _cells(table: Table, row: TableRow) -> list[str]:
    padded = [*row.cells, *[None] * len(table.columns)][: len(table.columns)]
    return [row.label, *(cell or _MISSING for cell in padded)]


def _markdown(table: Table) -> Iterator[str]:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(markdown_text, cells))} |"

    yield f"### {markdown_text(table.title)}\n"
    for group in table.groups:
        if group.title:
            yield f"#### {markdown_text(group.title)}\n"
        yield line([table.corner, *table.columns])
        yield "|:--|" + "--:|" * len(table.columns)
        yield from (line(_cells(table, row)) for row in group.rows)
        yield ""
    yield "\n\n".join(map(markdown_text, (*table.notes, table.provenance)))


def _latex(table: Table) -> Iterator[str]:
    def line(cells: list[str]) -> str:
        return "    " + " & ".join(map(latex_text, cells)) + r" \\"

    yield r"% Needs \usepackage{booktabs}."
    yield "\\begin{table}\n  \\centering"
    yield f"  \\caption{{{latex_text(table.title)}.}}"
    yield f"  \\begin{{tabular}}{{l{'r' * len(table.columns)}}}\n    \\toprule"
    yield line([table.corner, *table.columns])
    for group in table.groups:
        yield r"    \midrule"
        if group.title:
            span, title = len(table.columns) + 1, latex_text(group.title)
            yield rf"    \multicolumn{{{span}}}{{l}}{{\emph{{{title}}}}} \\"
        yield from (line(_cells(table, row)) for row in group.rows)
    yield "    \\bottomrule\n  \\end{tabular}\n"
    yield "  \\smallskip\n  \\begin{minipage}{\\linewidth}\\footnotesize"
    yield from (f"    {latex_text(text)}" for text in (*table.notes, table.provenance))
    yield "  \\end{minipage}\n\\end{table}"


def write_table(table: Table, format: TableFormat) -> bytes:
    return ("\n".join(_markdown(table) if format == "markdown" else _latex(table)) + "\n").encode()
