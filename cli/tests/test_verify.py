"""`maskbench verify`, the badge that it leaves, and a lost proof as a finding, with the real prover."""

import json

import pytest

from backend.tests.git.repositories import Repo
from cli.tests.test_leak import CONFIG, LEAKY, SOUND, SOURCE
from cli.tests.test_tracking import cli  # noqa: F401

ISW = ("and", "--variant", "isw", "--shares", "2", "--set", "batch=1", "--toolchain", "clang")
BRANCHING = SOURCE.format(SOUND, SOUND).replace("first(); second();", "if (x[0][0] & 1) first();")


@pytest.fixture
def own(cli, tmp_path):  # noqa: F811
    def run(source, *options):
        (tmp_path / "gadget.c").write_text(source)
        (tmp_path / "own.toml").write_text(CONFIG)
        return cli("verify", "own.toml", *options)

    return run


def test_a_variant_is_proved_for_its_claim_and_refuted_for_another(cli):  # noqa: F811
    status, out, _ = cli("verify", *ISW, "--models", "value")
    assert (status, "SNI proved at order 1 for values only" in out) == (0, True)
    assert "Ishai, Sahai and Wagner" in out
    status, out, _ = cli("verify", *ISW, "--models", "value", "--notion", "PINI", "--json")
    [result] = json.loads(out)
    assert (status, result["proof"], result["proof_report"]["notion"]) == (1, "refuted", "pini")
    assert (result["proof_badge"]["label"], result["proof_badge"]["run_id"]) == (
        "SNI proved for values only",
        1,
    )


def test_a_refutation_names_its_probe_and_unknown_is_no_pass(own):
    status, out, _ = own(SOURCE.format(LEAKY, SOUND), "--models", "value")
    [probe] = [line for line in out.splitlines() if "gadget.c:4" in line]
    assert (status, "first" in probe, "x[0]#0 ^ x[0]#1" in probe) == (1, True, True)
    status, out, _ = own(BRANCHING)
    assert (status, "unknown" in out) == (3, True)
    assert "It gave up at" in out


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--order", "2"), "--order: 2 probes can see all 2 shares"),
        (("--rng", "prng"), "--rng: prng stretches"),
        (("--output", "z:boolean:0"), "--output words"),
        (("--output", "z:plain"), "--output: z is plain"),
        (("--notion", "pni"), "did you mean 'pini'"),
    ],
)
def test_a_mistake_is_named_by_its_option(cli, options, words):  # noqa: F811
    status, _, errors = cli("verify", *ISW, *options)
    assert (status, words in errors) == (2, True), errors


def test_the_commit_that_loses_a_proof_is_blamed(cli, tmp_path, require_program):  # noqa: F811
    require_program("git")
    repo, config = Repo(tmp_path / "repo"), CONFIG + 'verify = { models = "value" }'
    repo.commit("sound", {"maskbench.toml": config, "gadget.c": SOURCE.format(SOUND, SOUND)})
    repo.commit("recombines", {"gadget.c": SOURCE.format(LEAKY, SOUND)})
    status, out, _ = cli("compare", "HEAD~", "HEAD", "--repo", tmp_path / "repo")
    assert (status, "verdict: lost verdict" in out) == (1, True)
    assert "was proved at the base; now probing security is refuted" in out
    assert "in first at gadget.c:4" in out


@pytest.mark.full
def test_an_unknown_proof_passes_no_gate(cli, tmp_path, require_program):  # noqa: F811
    require_program("git")
    repo = Repo(tmp_path / "repo")
    repo.commit("branches", {"maskbench.toml": CONFIG, "gadget.c": BRANCHING})
    repo.commit("asks for a proof", {"maskbench.toml": CONFIG + "verify = true"})
    for command in (("compare", "HEAD~", "HEAD"), ("track", "HEAD~..HEAD")):
        status, out, _ = cli(*command, "--repo", tmp_path / "repo", "--allow-no-baseline")
        assert (status, "unknown" in out) == (3, True)


@pytest.mark.full
def test_choose_proves_its_pick(cli):  # noqa: F811
    status, out, _ = cli("choose", "ml-kem-512", "--max-order", "1", "--require-proof", "--json")
    pick = json.loads(out)["pick"]
    assert (status, pick["proved"], pick["proof_badge"]["label"]) == (0, True, "PINI proved")
