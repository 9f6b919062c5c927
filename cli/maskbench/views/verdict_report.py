"""A comparison as tables for a terminal, or as Markdown for a pull request."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from maskbench.terminal import EXIT_CANNOT_RUN, EXIT_FINDING, Column, print_line, print_table, printable
from maskbench_core.records.targets import target_named
from maskbench_core.verdicts.comparison import CommitComparison, CommitSummary
from maskbench_core.verdicts.measurements import shown
from maskbench_core.verdicts.raised import Raised
from maskbench_core.verdicts.rules import FINDING_KINDS, VERDICTS, CaseComparison, Verdict

_FUNCTIONS_PER_METRIC = 5
#: GitHub refuses a comment of more than 65,536 characters.
_MARKDOWN_ROWS = 100
_NUMERIC = ("base", "head", "change")


def exit_status(verdicts: Sequence[Verdict], allow_no_baseline: bool) -> int:
    if any(verdict in FINDING_KINDS for verdict in verdicts):
        return EXIT_FINDING
    is_unchecked = "unknown" in verdicts or ("no_baseline" in verdicts and not allow_no_baseline)
    return EXIT_CANNOT_RUN if is_unchecked else 0


def words(verdict: str) -> str:
    return verdict.replace("_", " ")


def style_of(verdict: Verdict) -> str:
    return (
        "red"
        if verdict in FINDING_KINDS
        else {"unknown": "yellow", "no_baseline": "yellow", "improved": "green"}.get(verdict, "")
    )


def commit_title(commit: CommitSummary) -> str:
    return f"{commit.sha[:10]} {commit.subject[:72]}" if commit.sha else "the working tree"


def change_text(base: int | None, head: int) -> str:
    if base is None:
        return "-"
    if not base:
        return f"{head:+,}"
    share = (head - base) / base
    return f"{head - base:+,} ({share:+.2%})" if abs(share) >= 5e-5 else f"{head - base:+,} (<0.01%)"


def finding_text(finding: Raised) -> str:
    if finding.metric is None or finding.after is None:
        return f"{words(finding.kind)}: {finding.case.label}: {finding.reason}"
    before = "" if finding.before is None else f"{finding.before:,} to "
    change = "" if finding.before is None else f", {change_text(finding.before, finding.after)}"
    function = f" in {finding.function}" if finding.function else ""
    where = " on a virtual board" * finding.environment.is_virtual_board
    numbers = f"{finding.metric}{where} {before}{finding.after:,}{change}{function}"
    return f"{words(finding.kind)}: {finding.case.label}: {numbers}; {finding.reason}"


@dataclass(frozen=True)
class _Report:
    conditions: str
    changes: list[dict[str, str]]
    styles: list[str]
    functions: list[dict[str, str]]
    #: A case's label with its verdict, and why.
    problems: list[tuple[Verdict, str, str]]
    summary: str


def _conditions(case: CaseComparison) -> dict[str, Any]:
    environment = case.environment
    conditions = environment.model_dump(exclude={"profile_hash"})
    if case.metrics and environment.is_virtual_board:
        conditions["provenance"] = "modelled (virtual board)"
    if target_named(environment.target).is_circuit:
        conditions |= {"profile": None, "rng": "zero" if environment.rng == "zero" else None}
    return conditions


def _labels(cases: Sequence[CaseComparison]) -> tuple[str, list[str]]:
    """The conditions that all cases share, and for each case what tells it apart."""
    environments = [_conditions(case) for case in cases]
    varying = [
        name for name in (environments or [{}])[0] if len({shown(each[name]) for each in environments}) > 1
    ]
    labels = [
        ", ".join(
            [
                case.case.label,
                *(f"{name} {shown(each[name])}" for name in varying if each[name] not in (None, [])),
            ]
        )
        for case, each in zip(cases, environments, strict=True)
    ]
    counts = Counter(labels)
    labels = [
        ", ".join(
            [label, *(f"{key}={value}" for key, value in case.case.details.items() if counts[label] > 1)]
        )
        for label, case in zip(labels, cases, strict=True)
    ]
    common = {
        name: shown(value)
        for name, value in (environments or [{}])[0].items()
        if value and name not in varying
    }
    common["toolchain"] = f"{common.get('toolchain', '')} {common.pop('toolchain_version', '')}".strip()
    named = [
        f"{name} {common[name]}" for name in ("profile", "rng", "toolchain", "flags") if common.get(name)
    ]
    is_circuit = target_named(common.get("target", "")).is_circuit
    hardware = f"target {common['target']}" if is_circuit else None
    return ", ".join(filter(None, (common.get("provenance"), hardware, *named))), labels


def _function_rows(label: str, case: CaseComparison) -> Iterator[dict[str, str]]:
    seen: Counter[str] = Counter()
    for change in case.functions:
        seen[change.metric] += 1
        if seen[change.metric] <= _FUNCTIONS_PER_METRIC:
            yield {
                "case": label,
                "function": change.function,
                "own part of": "stack_bytes (frame)" if change.metric == "stack_bytes" else change.metric,
                "base": f"{change.base:,}",
                "head": f"{change.head:,}",
                "change": change_text(change.base, change.head),
            }


def _report(comparison: CommitComparison) -> _Report:
    cases = sorted(comparison.cases, key=lambda case: VERDICTS.index(case.verdict))
    conditions, labels = _labels(cases)
    changes, styles = [], []
    problems: list[tuple[Verdict, str, str]] = []
    functions: list[dict[str, str]] = []
    for label, case in zip(labels, cases, strict=True):
        if case.reason:
            problems.append((case.verdict if not case.metrics else "no_baseline", label, case.reason))
        if case.leak:
            problems.append(("leak", label, case.leak))
        problems += [("lost_verdict", label, reason) for reason in case.lost_verdicts.values()]
        if case.unknown:
            problems.append(("unknown", label, case.unknown))
        if case.weakened:
            problems.append(("weakened", label, case.weakened))
        functions += _function_rows(label, case)
        for change in case.metrics:
            if change.base != change.head or change.verdict != "unchanged":
                odds = "" if change.p_value is None else f" (p = {change.p_value:.2g})"
                noise = f"noise{odds}" if change.verdict == "unchanged" else None
                styles.append(style_of(change.verdict))
                changes.append(
                    {
                        "case": label,
                        "metric": change.metric,
                        "base": "-" if change.base is None else f"{change.base:,}",
                        "head": f"{change.head:,}",
                        "change": change_text(change.base, change.head),
                        "verdict": noise or words(change.verdict),
                        "mostly in": change.function or "",
                        "budget": change.reason or "",
                    }
                )
    counts = Counter(words(case.verdict) for case in cases)
    summary = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    return _Report(conditions, changes, styles, functions, problems, f"cases: {summary or 'none'}")


def _print_rows(rows: list[dict[str, str]], styles: Sequence[str] = ()) -> None:
    """The case is a heading, which leaves the width to the numbers."""
    if not rows:
        return
    names = [name for name in rows[0] if name != "case" and any(row[name] for row in rows)]
    for label in dict.fromkeys(row["case"] for row in rows):
        own = [index for index, row in enumerate(rows) if row["case"] == label]
        print_line()
        print_line(label, "bold")
        print_table(
            [
                Column(
                    name, [rows[index][name] for index in own], name in _NUMERIC, optional=name == "budget"
                )
                for name in names
            ],
            [styles[index] for index in own] if styles else (),
        )


def print_comparison(comparison: CommitComparison) -> None:
    report = _report(comparison)
    print_line(f"base: {commit_title(comparison.base)}")
    print_line(f"head: {commit_title(comparison.head)}")
    print_line(report.conditions, "dim")
    _print_rows(report.changes, report.styles)
    if report.functions:
        print_line()
        print_line("By function:", "bold")
    _print_rows(report.functions)
    print_line()
    for verdict, label, reason in report.problems:
        print_line(f"{words(verdict)}: {label}: {reason}", style_of(verdict))
    for each in comparison.loosened:
        print_line(f"loosened: {each}", "yellow")
    for note in comparison.notes:
        print_line(f"note: {note}", "yellow")
    print_line(
        f"verdict: {words(comparison.verdict)} ({report.summary})", f"bold {style_of(comparison.verdict)}"
    )


def _code(text: str) -> str:
    """In a code span, where users' text makes no link, mention, markup or table cell."""
    flat = " ".join(printable(text).split()).replace("`", "'")
    return f"`{re.sub(r'[|]', '¦', flat)}`" if flat else ""


def _markdown_table(rows: list[dict[str, str]]) -> Iterator[str]:
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    yield f"| {' | '.join(names)} |"
    yield f"|{'|'.join('--:' if name in _NUMERIC else '---' for name in names)}|"
    for row in rows[:_MARKDOWN_ROWS]:
        cells = (
            _code(row[name]) if name in ("case", "function", "mostly in") else row[name] for name in names
        )
        yield f"| {' | '.join(cells)} |"
    yield ""
    if len(rows) > _MARKDOWN_ROWS:
        yield f"{len(rows) - _MARKDOWN_ROWS:,} more rows are in `--json`.\n"


def as_markdown(comparison: CommitComparison) -> str:
    report = _report(comparison)
    base, head = (_code(commit_title(commit)) for commit in (comparison.base, comparison.head))
    lines = [
        f"### maskbench: {words(comparison.verdict)}",
        "",
        f"{head} against {base}; {report.summary}.",
        "",
    ]
    lines += [f"**Loosened**: {_code(each)}\n" for each in comparison.loosened[:_MARKDOWN_ROWS]]
    if report.changes:
        lines += _markdown_table(report.changes)
    for verdict, label, reason in report.problems[:10]:
        quoted = (f"    {line}" for line in printable(reason[:1000]).splitlines())
        lines += [f"**{words(verdict)}**: {_code(label)}", "", *quoted, ""]
    if len(report.problems) > 10:
        lines += [f"{len(report.problems) - 10:,} more such cases are in `--json`.", ""]
    if report.functions:
        lines += [
            "<details><summary>By function</summary>",
            "",
            *_markdown_table(report.functions),
            "</details>",
            "",
        ]
    lines += [f"Note: {_code(note)}\n" for note in comparison.notes]
    return "\n".join([*lines, _code(report.conditions)])
