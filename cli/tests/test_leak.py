"""`maskbench leak`, the badge that it leaves, and leaks as findings."""

import json

import numpy as np
import pytest

from backend.tests.git.repositories import Repo
from cli.tests.test_tracking import cli  # noqa: F401

CONFIG = """[[bench]]
function = "bench"
sources = ["gadget.c"]
shares = 2
toolchain = "clang"
secrets = [{ symbol = "x" }]
"""
SOURCE = """#include <maskbench.h>
uint32_t x[NSHARES][1];
volatile uint32_t out, other;
MB_NOINLINE void first(void) {{ out = x[0][0] ^ {}; }}
MB_NOINLINE void second(void) {{ out = x[0][0] ^ {}; }}
int bench(void) {{ first(); second(); return 0; }}
"""
SOUND, LEAKY = "other", "x[1][0]"
VALUES = ("--models", "value", "--traces", "500")


@pytest.fixture
def leak(cli, tmp_path):  # noqa: F811
    def run(*options, source=(LEAKY, SOUND), config=CONFIG, command="leak"):
        (tmp_path / "gadget.c").write_text(SOURCE.format(*source))
        (tmp_path / "own.toml").write_text(config)
        return cli(command, "own.toml", *options)

    return run


def test_a_leak_is_named_and_then_shows_beside_the_cycles_of_its_image(leak):
    status, out, _ = leak(*VALUES)
    assert status == 1
    assert "in first:" in out
    assert "gadget.c:4" in out
    assert "in second:" not in out
    assert leak("--within", "second", *VALUES)[0] == 0
    status, out, _ = leak(command="run")
    assert (status, "leaks at order 1" in out) == (0, True)
    assert "leakage" not in leak(command="run", source=(SOUND, LEAKY))[1]


def test_a_quiet_test_has_the_fields_of_a_run_and_exports_its_traces(leak, tmp_path):
    status, out, _ = leak(*VALUES, "--json", "--export", "saved", source=(SOUND, SOUND))
    [result] = json.loads(out)
    assert (status, result["status"], result["verdict"], result["traces"]) == (0, "ok", "none_found", 500)
    assert 0 < result["max_t"] < result["threshold"] < result["cycles"]
    assert (result["partial"], result["badge"]["covers"]) == (True, result["covers"])
    assert "secure" not in out
    assert result["covers"][:40] in leak(command="run", source=(SOUND, SOUND))[1]
    saved = np.load(tmp_path / "saved" / f"run-{result['run_id']}-traces.npz")
    assert (saved["traces"].shape, saved["traces"].dtype) == ((500, result["leakage"]["samples"]), np.int16)


def test_a_badge_shows_only_on_the_function_shares_and_secrets_that_were_tested(cli, tmp_path):  # noqa: F811
    """Assembly in one section gives the same image for all of them."""
    (tmp_path / "two.S").write_text(
        """.syntax unified; .thumb; .bss; .balign 4; .global x, k; x: .space 12; k: .space 12; .text
        .global good, bad
        .thumb_func; good: ldr r0, =x; ldr r1, [r0]; movs r0, #0; bx lr
        .thumb_func; bad: ldr r0, =x; ldrd r2, r3, [r0]; movs r0, #0; bx lr\n"""
    )
    bench = '[[bench]]\nfunction = "{}"\nsources = "two.S"\nshares = {}\nsecrets = [{{ symbol = "{}" }}]\n'
    subjects = [("good", 2, "x"), ("bad", 2, "x"), ("good", 3, "x"), ("good", 2, "k")]
    (tmp_path / "one.toml").write_text(bench.format(*subjects[0]))
    (tmp_path / "all.toml").write_text("".join(bench.format(*each) for each in subjects))

    assert cli("leak", "one.toml", "--traces", "200")[0] == 0
    results = json.loads(cli("run", "all.toml", "--json")[1])
    assert len({result["image_hash"] for result in results}) == 1
    assert [bool(result["badge"]) for result in results] == [True, False, False, False]


def test_a_run_whose_test_gives_no_verdict_exits_as_leak_does_and_replays(leak, cli):  # noqa: F811
    config = CONFIG.replace('"x"', '"other"').replace("2", "1") + "leakage = { traces = 200 }"
    status, _, errors = leak(config=config, source=("0", "0"), command="run")
    assert (status, "1 not assessed" in errors) == (3, True)
    assert cli("export", "bundle", "-o", "unassessed.json")[0] == 0
    assert cli("replay", "unassessed.json")[0] == 0


def test_options_replace_the_keys_of_the_configs_own_test(leak):
    config = CONFIG + '[bench.Leakage]\nTraces = "1_000"\nmodel = "Load, VALUE"\nnoise = "0,5"\n'
    [result] = json.loads(leak("--traces", "300", "--json", config=config)[1])
    test = result["leakage"]["test"]
    assert (test["traces"], test["models"], test["noise"]) == (300, ["value", "load"], 0.5)


@pytest.mark.parametrize(
    ("options", "config", "message"),
    [
        (["--traces", "10"], CONFIG, "--traces: 10 traces are too few"),
        (["--traces", "many"], CONFIG, "--traces: 'many' is not a whole number"),
        (["--test-order", "4"], CONFIG, "--test-order: "),
        (["--models", "registr"], CONFIG, "--models: unknown model 'registr'; did you mean 'register'?"),
        (["--within", "frist"], CONFIG, "leakage.within: unknown function 'frist'; did you mean 'first'?"),
        (["--fixed", "one"], CONFIG, "--fixed: unknown fixed secret 'one'"),
        (["--noise", "nan"], CONFIG, "--noise: must be a number from 0"),
        (["--traces", "8000000", "--max-seconds", "9"], CONFIG, "s of processor time, and max_seconds is 9"),
        ([], CONFIG.replace("secrets", "# "), "secrets: a leakage test needs to know the function's secrets"),
        ([], CONFIG.replace('"x"', '"y"'), "secrets: the sources define no global 'y'"),
        ([], CONFIG + "leakage = { traces = 5 }", "own.toml: bench[1].leakage.traces: 5 traces are too few"),
    ],
)
def test_bad_input_names_its_cause(leak, options, config, message):
    status, out, errors = leak(*options, config=config)
    assert (status, out) == (2, "")
    assert message in errors


def test_traces_that_cannot_be_aligned_get_no_verdict(leak):
    status, out, _ = leak(*VALUES, source=("0; while (out & 1) out >>= 1", SOUND))
    assert status == 3
    assert "the traces cannot be aligned: the branch in first at gadget.c:4" in out
    assert "none_found" not in out


def test_a_new_leak_is_a_finding_until_it_is_mended(cli, tmp_path, require_program):  # noqa: F811
    require_program("git")
    repo = Repo(tmp_path / "library")
    config = CONFIG + 'leakage = { traces = 200, models = "value" }\n[[budget]]\nrise = "any"\n'
    repo.write({"maskbench.toml": config})
    history = [
        (SOUND, SOUND),
        (LEAKY, SOUND),
        (LEAKY, "mb_barrier(other) + 1"),
        (LEAKY, LEAKY),
        (SOUND, LEAKY),
    ]
    shas = [repo.commit(f"step {n}", {"gadget.c": SOURCE.format(*each)}) for n, each in enumerate(history)]

    status, out, _ = cli("compare", shas[0], shas[1], "--repo", repo.path)
    assert status == 1
    assert "new in first/value, such as " in out
    assert "in first at gadget.c:4" in out

    status, out, _ = cli("track", f"{shas[0]}..HEAD", "--repo", repo.path, "--json")
    raised = [[each["leaking"] for each in report["findings"]] for report in json.loads(out)]
    assert (status, raised) == (1, [[["first/value"]], [], [["second/value"]], []])
    listed = json.loads(cli("findings", "list", "--state", "all", "--json")[1])
    fixes = {each["leaking"][0]: (each["state"], each["fixed_by"]) for each in listed}
    assert fixes == {"first/value": ("fixed", shas[4]), "second/value": ("open", None)}


def test_an_elf_is_tested_from_the_command_line(cli, link_elf, tmp_path):  # noqa: F811
    source = "volatile unsigned char x[2][4], out; void f(void) { out = x[0][3] ^ x[1][3]; }"
    (tmp_path / "app").write_bytes(link_elf(source, "a.c"))

    def leak(secret, *options):
        status, out, err = cli("leak", "app", "--call", "f", "--secret", secret, *VALUES, *options)
        return status, out + err

    status, said = leak("x:Boolean:4:bits=8", "--shares", "2")
    assert (status, "a.c:1" in said) == (1, True)
    assert leak("x::4:bits=8", "--shares", "2", "--public", "out")[0] == 0
    assert "leaks at order 1" not in cli("elf", "app", "--call", "f")[1]
    for secret, options, message in [
        ("x", [], "--shares: is required with secrets"),
        ("x:boolean:4", ["--shares", "2"], "x has 8 bytes, and its shares need 32"),
        ("x:boolean:1:bits=8", ["--shares", "2"], "correct `words`"),
        ("x:bool", ["--shares", "2"], "--secret masking: unknown masking 'bool'; did you mean 'boolean'"),
        ("x:boolean:4:8", ["--shares", "2"], "expected KEY=VALUE, such as bits=8"),
    ]:
        status, said = leak(secret, *options)
        assert (status, message in said) == (2, True), said
