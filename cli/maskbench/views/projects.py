"""Projects, their commits and their findings."""

from collections.abc import Sequence

from maskbench.terminal import print_line, print_rows, shown_time
from maskbench.views.verdict_report import commit_title, finding_text
from maskbench_backend.tracking.models import Finding, Project, TrackedCommit


def print_projects(projects: list[Project]) -> None:
    rows = [
        (
            *(each.name, each.id, each.url, each.branch or "(default)", each.commits, each.open_findings),
            each.activity or ("failed" if each.error else "watched" if each.watched else "not watched"),
            shown_time(each.synced_at),
        )
        for each in projects
    ]
    headers = ("name", "id", "repository", "branch", "commits", "open findings", "state", "synced")
    print_rows(headers, rows, "There are no projects.")
    for each in projects:
        if each.error:
            print_line(f"{each.name}: {each.error}", "red")
        if each.virtual_board:
            print_line(f"{each.name}: its numbers from a virtual board are modelled, not measured", "yellow")


def print_project(project: Project) -> None:
    print_projects([project])
    if wrapper := project.wrapper:
        more = f" and {len(wrapper.files) - 10} more" * (len(wrapper.files) > 10)
        print_line(f"wrapper {wrapper.digest}: {', '.join(wrapper.files[:10])}{more}")


def print_commits(commits: Sequence[TrackedCommit]) -> None:
    rows = [
        (
            str(each.sha)[:10],
            shown_time(each.committed_at),
            (each.verdict or "baseline").replace("_", " "),
            each.subject[:72],
        )
        for each in commits
    ]
    print_rows(("commit", "committed", "verdict", "subject"), rows, "No commit has been judged yet.")


def _state(finding: Finding) -> str:
    is_fixed = finding.state == "fixed" and finding.fixed_by
    return f"fixed by {str(finding.fixed_by)[:10]}" if is_fixed else finding.state


def print_findings(findings: list[Finding]) -> None:
    rows = [
        (
            *(each.id, each.project_name, str(each.commit.sha)[:10]),
            _state(each),
            finding_text(each).partition("\n")[0]
            + (f" (accepted: {each.accepted_reason})" if each.accepted_reason else ""),
        )
        for each in findings
    ]
    print_rows(("id", "project", "commit", "state", "finding"), rows, "There are no such findings.")


def print_finding(found: Finding) -> None:
    print_line(f"{found.id}: {_state(found)}", "bold")
    print_line(f"{found.project_name}, {commit_title(found.commit)}")
    for line in finding_text(found).splitlines():
        print_line(line)
    rows = [(shown_time(each.at), each.action, each.by or "", each.reason or "") for each in found.decisions]
    print_rows(("when", "decision", "by", "reason"), rows, "Nobody has decided on it.")
