"""Tables in pdfLaTeX."""

import re
import subprocess

import pytest

from backend.tests.test_reports import hostile_table
from maskbench_backend.reports.model import Table
from maskbench_backend.reports.tables import write_table

#: The first has the page and type of llncs.
PAGES = [
    r"\documentclass{article}\textwidth=12.2cm\textheight=19.3cm\let\footnotesize\small",
    r"\documentclass[twocolumn]{article}",
]
LONG_LABEL = (
    "bc22-hardened (keccak.and=isw, b2a.add=bc22-bitsliced) · rng 320 cycles/word · no security claim"
)


def table(columns, groups=1, rows=2, label="tuned", cell="10,018,000", heading=str, notes=1):
    return Table(
        title="kyber768: cycles / bc22-hardened against shares",
        provenance="Modelled in the emulator by maskbench: stm32l4r5 · gcc 12.2.1. 9 runs from job 1.",
        notes=[f"{label} overtakes tuned at about 330 cycles per word."] * notes,
        corner="Cycles / bc22-hardened, by shares",
        columns=[heading(shares) for shares in range(2, columns + 2)],
        groups=[{"title": label, "rows": [{"label": label, "cells": [cell] * columns}] * rows}] * groups,
    )


TABLES = [
    table(0),
    *(table(columns, label=label) for columns in (1, 2, 3, 5, 15) for label in ("tuned", LONG_LABEL)),
    table(3, groups=6, rows=14, cell="2.05\u00d7"),
    table(15, groups=3, rows=12, label=LONG_LABEL, cell="1,234,567,890", notes=8),
    table(4, label="W" * 80 + "_masked_sbox_layer_with_a_long_name" * 3),
    table(3, cell="Merge the branch that unrolls the loop", heading=lambda _: "Cycles of key generation"),
    Table(**hostile_table()),
]


@pytest.fixture
def typeset(require_program, tmp_path):
    def log_of(page, tables):
        (tmp_path / "paper.tex").write_text(
            rf"{page}\usepackage{{booktabs}}\begin{{document}}Text.{tables}\end{{document}}"
        )
        options = ["-interaction=batchmode", "-halt-on-error", "-no-shell-escape"]
        command = [require_program("pdflatex"), *options, "paper"]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
        return None if ended.returncode else (tmp_path / "paper.log").read_text(errors="replace")

    return log_of


def overruns(log):
    return re.findall(r"Overfull \\hbox.*|Float too large.*|multiply.defined", log)


@pytest.mark.parametrize("page", PAGES, ids=["llncs", "two columns"])
def test_every_shape_of_table_fits_and_loses_no_cell(typeset, page):
    sources = [write_table(each, "latex", f"t{index}").decode() for index, each in enumerate(TABLES)]
    assert overruns(typeset(page, r"\clearpage".join(sources))) == []
    for made, source in list(zip(TABLES, sources, strict=True))[1:11]:
        assert source.count("10,018,000") == 2 * len(made.columns)
    one_line = re.sub(r"\\parbox\[t\]\{[^}]*\}", "", sources[2])
    assert overruns(typeset(page, one_line)) != []


def test_a_table_has_a_label_and_spans_both_columns_only_if_it_must():
    narrow, wide = (write_table(table(columns), "latex").decode() for columns in (2, 4))
    assert r"\label{tab:kyber768-cycles-bc22-hardened-against-shares}" in narrow
    assert (r"\begin{table}" in narrow, r"\begin{table*}" in wide) == (True, True)
    assert r"\label{tab:my-table}" in write_table(table(2), "latex", "My_Table}").decode()


def test_users_text_stays_text(typeset):
    source = write_table(Table(**hostile_table()), "latex").decode()
    lines = typeset(PAGES[0] + r"\showoutput", source).splitlines()
    glyphs = "".join(line.rpartition(" ")[2] for line in lines if line.lstrip(".").startswith("\\OT1/"))
    for text in ("&50%#1", "[2cm]", "/etc/hostname", "[U+6F22]"):
        assert text in glyphs
    assert typeset(PAGES[0], source.replace(r"\_", "_")) is None
