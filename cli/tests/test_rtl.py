"""The rtl target through the real command."""

import json
import os
import subprocess

import pytest

from backend.tests.git.repositories import Repo

SMALL = ("a2b", "--target", "rtl", "--shares", "2", "--set", "bits=3")
CONFIG = """[[bench]]
family = "a2b"
variants = "mine"
variant_folders = "mine"
shares = 2
params = { bits = 5 }
target = "rtl"
synthesis = false
"""


def manifest(adder):
    return {
        "mine/variant.toml": f'family = "a2b"\n[hardware]\ncircuit = "tree"\ncalls.add = "lzp24-{adder}"\n'
    }


def test_from_a_sweep_to_verilog_that_passes_in_icarus(maskbench, require_program, tmp_path):
    require_program("yosys")
    done = maskbench("run", *SMALL, "--variant", "lzp24-carry-save,tuned", "--verilog", "out", "--json")
    assert done.returncode == 0, done.stderr
    design, other = json.loads(done.stdout)
    assert (design["latency"], design["random_bits"], design["flip_flops"], design["cycles"]) == (
        4,
        6,
        114,
        None,
    )
    assert design["toolchain_version"].startswith("Yosys ")
    assert "28 nm" in design["notes"][0]
    assert (other["status"], other["error"]) == ("unsupported", "it has no hardware form")
    (folder,) = (tmp_path / "out").iterdir()
    advice = (folder / "testbench.v").read_text().splitlines()[1].removeprefix("//")
    require_program("iverilog")
    assert subprocess.check_output(advice, shell=True, cwd=folder, text=True).startswith("PASS")


def test_a_removed_register_is_a_finding(maskbench):
    done = maskbench(
        "leak", *SMALL, "--variant", "cgtv15-kogge-stone", "--no-synthesis", "--without-register", "reg_v"
    )
    assert done.returncode == 1
    assert "a probe on the wire into add0.and0.bit0.reg_xv_0_1 sees" in done.stdout
    assert "secure" not in done.stdout


def test_without_the_extra_the_user_gets_the_install_command(maskbench, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['amaranth'] = None\n")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    done = maskbench("run", *SMALL, PYTHONPATH=path)
    assert (done.returncode, done.stdout) == (3, "")
    assert 'pip install ".[rtl]"' in done.stderr


def test_a_design_past_the_limit_is_refused(maskbench):
    done = maskbench("run", "a2b", "--target", "rtl", "--shares", "12")
    assert (done.returncode, done.stderr) == (
        2,
        "error: --shares: a hardware design has at most 11 shares, not 12\n",
    )


@pytest.fixture
def history(tmp_path, require_program):
    """A slower adder comes and goes. The repository's Python would leave a file behind if it were run."""
    require_program("git")
    repo = Repo(tmp_path / "repo")
    python = {"mine/generator.py": f"open({str(tmp_path / 'ran')!r}, 'w')"}
    start = repo.commit("start", {"maskbench.toml": CONFIG} | manifest("kogge-stone") | python)
    return (
        repo,
        start,
        repo.commit("ripple", manifest("ripple")),
        repo.commit("back", manifest("kogge-stone")),
    )


def test_track_finds_the_commit_that_slowed_the_circuit(maskbench, history, tmp_path):
    repo, start, slow, back = history
    assert maskbench("track", f"{start}..{back}", "--repo", repo.path).returncode == 1
    findings = json.loads(maskbench("findings", "list", "--state", "open,fixed", "--json").stdout)
    of_slow = {
        (each["metric"], each["kind"], each["before"], each["after"], each["fixed_by"])
        for each in findings
        if each["commit"]["sha"] == slow
    }
    assert of_slow == {("latency", "regression", 6, 8, back), ("random_bits", "randomness_drop", 20, 4, back)}
    assert not (tmp_path / "ran").exists()


@pytest.mark.full
def test_compare_keeps_to_hardwares_budgets(maskbench, history, require_program):
    require_program("yosys")
    repo, start, slow, _ = history
    budgets = '[[budget]]\nmetric = "latency"\nlimit = 8\n[[budget]]\nmetric = "random_bits"\ndrop = "any"\n'
    repo.write({"with area.toml": CONFIG.replace("false", "true") + budgets})
    done = maskbench("compare", start, slow, "--repo", repo.path, "--config", "with area.toml", "--json")
    verdicts = {each["metric"]: each["verdict"] for each in json.loads(done.stdout)["cases"][0]["metrics"]}
    assert (done.returncode, verdicts["latency"], verdicts["luts"], len(verdicts)) == (
        0,
        "within_budget",
        "improved",
        6,
    )


def test_variants_without_a_hardware_form_are_named_below_the_table(maskbench):
    done = maskbench("run", *SMALL, "--variant", "lzp24-carry-save,tuned,cgv14", "--no-synthesis")
    _, _, row, note, *_ = done.stdout.splitlines()
    assert row.startswith("lzp24-carry-save")
    assert note == "unsupported, for want of a hardware form: tuned, cgv14"
