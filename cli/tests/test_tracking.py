"""`new`, `compare`, `track` and `findings` on real repositories, with the real compiler and emulator."""

import json
import sys

import pytest

from backend.tests.git.repositories import BROKEN_LINE, CONFIG, Repo, gadget
from maskbench.main import main
from maskbench.views.verdict_report import as_markdown, exit_status
from maskbench_backend.models import StoredResult
from maskbench_backend.repositories.git import Repository
from maskbench_backend.repositories.remotes import Location
from maskbench_backend.repositories.snapshots import ConfigPlace
from maskbench_backend.repositories.trees import Source
from maskbench_backend.runner import JobReport, Runner
from maskbench_backend.tracking.bisection import bisect
from maskbench_backend.tracking.measurer import Measurer
from maskbench_backend.tracking.walk import walk
from maskbench_core.verdicts.comparison import WORKING_TREE
from maskbench_worker.execute import execute


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """The command in this process, which spares its start-up."""
    monkeypatch.setenv("MASKBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("GITHUB_BASE_REF", raising=False)
    monkeypatch.delenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", raising=False)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["maskbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def repo(tmp_path, require_program):
    require_program("git")
    made = Repo(tmp_path / "my répo")
    made.commit("start", {"maskbench.toml": CONFIG, "src/my gadget.c": gadget()})
    return made


class Direct(Runner):
    """A runner without a queue."""

    def __init__(self):
        super().__init__(queue=None)
        self.outcomes = []

    def run(self, config, sweep):
        first = len(self.outcomes)
        self.outcomes += [execute(spec, sweep.blobs) for spec in sweep.runs]
        stored = [
            StoredResult.model_construct(**dict(each.result), run_id=run_id)
            for run_id, each in enumerate(self.outcomes)
        ]
        return JobReport(first, stored[first:])

    def artifact(self, run_id, name):
        return self.outcomes[run_id].artifacts.get(name)


def measurer(repo, runner=None, newest=None):
    repository = Repository(repo.path)
    source = Source(repository, Location("", str(repo.path)))
    made = Measurer(
        source,
        ConfigPlace(),
        repository.commit(newest) if newest else WORKING_TREE,
        runner or Direct(),
        "test",
    )
    return made, repository.commits(repository.first_parents(repository.resolve("HEAD")))


def summary(findings):
    return [(each["kind"], each["metric"], each["function"]) for each in findings]


def test_each_planted_commit_gets_its_verdict_and_nothing_else_is_found(repo, cli):
    state = {"spins": 20, "frame": 128, "refreshes": 1}
    repo.plant("Größer und 慢", spins=20)
    repo.commit("docs only", {"README.md": "text"})
    stack = repo.plant("more stack", spins=20, frame=128)
    repo.plant("lose a refresh", **state)
    repo.plant("wrong", **state, expected="~before")
    mended = repo.plant("right again", **state)
    repo.plant("does not build", **state, expected="nonsense")
    repo.commit("still does not", {"README.md": "more"})
    repo.plant("builds, and hides a slowdown", **state | {"spins": 21})
    repo.git("checkout", "-b", "side")
    repo.plant("broken on the side", expected="nonsense")
    repo.plant("faster", **state | {"spins": 5})
    repo.git("checkout", "main")
    repo.git("merge", "--no-ff", "-m", "merge", "side")
    repo.commit("a comment", {"src/my gadget.c": gadget(**state | {"spins": 5}) + "/* why */\n"})
    dropped = repo.plant("to be dropped", **state | {"spins": 6})

    status, out, err = cli("track", "main", "--repo", repo.path, "--json")
    reports = json.loads(out)
    assert [(each["commit"]["subject"], each["verdict"], summary(each["findings"])) for each in reports] == [
        ("start", "no_baseline", []),
        ("Größer und 慢", "regression", [("regression", "cycles", "spin")]),
        ("docs only", "unchanged", []),
        ("more stack", "regression", [("regression", "stack_bytes", "spin")]),
        ("lose a refresh", "randomness_drop", [("randomness_drop", "random_bytes", "refresh")]),
        ("wrong", "failing", [("failing", None, None)]),
        ("right again", "unchanged", []),
        ("does not build", "failing", [("failing", None, None)]),
        ("still does not", "failing", []),
        ("builds, and hides a slowdown", "regression", [("regression", "cycles", "spin")]),
        ("merge", "improved", []),
        ("a comment", "unchanged", []),
        ("to be dropped", "regression", [("regression", "cycles", "spin")]),
    ]
    assert status == 1
    assert f"src/my gadget.c:{BROKEN_LINE}:" in reports[7]["findings"][0]["reason"]
    assert reports[9]["findings"][0]["base"] == mended
    assert len(reports[10]["commit"]["parents"]) == 2
    assert err.count("measuring") <= 10

    made, commits = measurer(repo)
    statuses = [exit_status([made.compare(*commits[n : n + 2]).verdict], False) for n in range(12)]
    assert statuses == [1, 0, 1, 1, 1, 3, 1, 1, 3, 0, 0, 1]

    repo.git("reset", "--hard", "HEAD~")
    repo.commit("in its place")
    assert cli("track", "HEAD~1..", "--repo", repo.path)[0] == 0
    listed = json.loads(cli("findings", "list", "--state", "all", "--json")[1])
    assert {each["commit"]["subject"]: each["state"] for each in listed} == {
        **dict.fromkeys(
            ["Größer und 慢", "wrong", "does not build", "builds, and hides a slowdown"], "fixed"
        ),
        "more stack": "open",
        "lose a refresh": "open",
        "to be dropped": "superseded",
    }
    assert dropped not in cli("project", "log", "my répo", "--json")[1]

    finding = reports[3]["findings"][0]["id"]
    assert cli("findings", "accept", finding, "--reason", " ")[0] == 2
    assert "accepted: a new buffer" in cli("findings", "accept", finding, "--reason", "a new buffer")[1]
    assert cli("track", f"{stack}~..{stack}", "--repo", repo.path)[0] == 0
    assert [each["commit"]["subject"] for each in json.loads(cli("findings", "list", "--json")[1])] == [
        "lose a refresh"
    ]


def test_a_new_function_passes_and_the_working_tree_is_compared_with_the_merge_base(cli, tmp_path):
    repo = Repo(tmp_path / "gädget one")
    assert cli("new", repo.path)[0] == 0
    assert "nothing was written" in cli("new", repo.path)[2]
    config = (repo.path / "maskbench.toml").read_text().replace('"2-4"', '2\ntoolchain = "clang"')
    base = repo.commit("start", {"maskbench.toml": config})
    repo.git("checkout", "-b", "topic")
    repo.git("branch", "-f", "main", repo.commit("main moves on", {"src/gadget_one.c": None}))
    repo.git("reset", "--hard", base)
    source = (repo.path / "src/gadget_one.c").read_text()
    repo.write({"src/gadget_one.c": source.replace("= mb_random()", "= mb_random() ^ mb_random()")})
    before = {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")}

    status, out, _ = cli("compare", "--repo", repo.path)
    assert status == 1
    assert f"base: {base[:10]}" in out
    assert "random_bytes 4 8 +4 (+100.00%) regression gadget_gadget_one" in " ".join(out.split())
    assert {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")} == before


def test_bisection_steps_around_a_commit_that_does_not_build(repo):
    for number in range(30):
        if number in (14, 15):
            repo.plant(f"commit {number}", expected="before" if number == 15 else "nonsense")
        else:
            repo.commit(f"commit {number}", {"src/my gadget.c": gadget(spins=20 if number >= 22 else 10)})
    runner = Direct()
    made, commits = measurer(repo, runner)
    found = bisect(made, commits[0], commits[1:])
    assert (found.first_bad.subject, found.suspects, len(runner.outcomes) <= 3) == ("commit 22", [], True)
    assert found.steps <= 7
    unsure = bisect(made, commits[13], [commits[14], commits[15], commits[23]])
    assert (unsure.first_bad.subject, [each.subject for each in unsure.suspects]) == (
        "commit 22",
        ["commit 14"],
    )
    assert bisect(made, commits[0], commits[1:10]).first_bad is None


def test_creep_a_limit_a_lost_case_and_a_new_chip(repo):
    budget = '[[budget]]\nmetric = "cycles"\nrise = 10\n'
    repo.git("tag", "v1")
    config = 'pinned = "v1"\n' + CONFIG + budget
    repo.commit("budget", {"maskbench.toml": config})
    repo.plant("a little", spins=12)
    repo.plant("a little more", spins=14)
    repo.commit("docs")
    repo.commit("a limit", {"maskbench.toml": config + "limit = 10"})
    repo.commit("docs")
    repo.commit("a typo", {"maskbench.toml": config.replace("src/", "scr/")})
    repo.commit("another chip", {"maskbench.toml": CONFIG + 'profile = "stm32f407"'})
    repo.commit("three shares", {"maskbench.toml": CONFIG.replace("= 2", "= 3") + 'profile = "stm32f407"'})
    made, commits = measurer(repo)
    reports = [step.report for step in walk(made, commits[:1], commits[1:])]
    assert [(each.verdict, len(each.findings)) for each in reports] == [
        *[("unchanged", 0), ("within_budget", 0), ("creep", 1), ("unchanged", 0)],
        *[("over_limit", 1), ("over_limit", 0), ("missing", 1), ("no_baseline", 0), ("missing", 1)],
    ]
    assert "'scr/*.c' matches no" in reports[6].findings[0].reason
    assert reports[7].reason == "a new series starts: profile stm32l4r5 to stm32f407"


def test_markdown_keeps_users_text_as_text(repo):
    repo.plant("@all `x` | <img src=x> [a](b)", spins=20)
    made, commits = measurer(repo)
    text = as_markdown(made.compare(*commits))
    assert f"`{commits[1].sha[:10]} @all 'x' ¦ <img src=x> [a](b)` against" in text
    assert "| regression | `spin` | may not rise |" in text


def test_bad_input_says_how_to_mend_it(repo, cli, tmp_path):
    def refusal(*arguments, folder=repo.path):
        status, _, err = cli(*arguments, "--repo", folder)
        return f"{status} {err}"

    repo.commit("second")
    assert "2 error: BASE: unknown ref 'mian'; check the spelling" in refusal("compare", "mian", "HEAD")
    assert "2 error: RANGE: unknown ref" in refusal("track", "v9..HEAD")
    assert "write it as OLD..NEW" in refusal("track", "HEAD..HEAD~")
    (plain := tmp_path / "plain").mkdir()
    assert f"2 error: {plain}: is not a git repository; name one" in refusal("compare", folder=plain)
    repo.git("clone", "--depth=1", repo.path.as_uri(), shallow := tmp_path / "shallow")
    assert "3 error: 'HEAD~' is not in this shallow clone; fetch" in refusal(
        "compare", "HEAD~", folder=shallow
    )
    repo.write({"maskbench.toml": CONFIG.replace("*.c", "*.S")})
    assert "2 error: maskbench.toml: bench[1].sources: 'src/*.S' matches no" in refusal("compare")
    repo.commit("no config", {"maskbench.toml": None})
    for command in (["compare", "HEAD~", "HEAD"], ["track", "HEAD"]):
        assert "has no maskbench.toml; write one" in refusal(*command)


def test_a_table_that_grows_in_a_named_section_is_a_finding(repo, cli):
    source = """__attribute__((section(".ccmram"))) volatile unsigned table[{}] = {{3, 4}};
        int bench(void) {{ return table[0] + table[1] != 7; }} unsigned x[NSHARES][1];"""
    repo.commit("4 KiB", {"src/my gadget.c": source.format(1024)})
    repo.commit("32 KiB", {"src/my gadget.c": source.format(8192)})

    _, out, _ = cli("track", "main", "--repo", repo.path, "--json")
    status, _, _ = cli("compare", "HEAD~1", "HEAD", "--repo", repo.path)

    assert ("regression", "code_bytes", "table") in summary(json.loads(out)[-1]["findings"])
    assert status == 1
