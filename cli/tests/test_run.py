import json

import pytest

from maskbench.options import SweepOptions
from maskbench.selection import select_sweep
from maskbench_core.errors import BadInputError

PROMISED_FIELDS = {"family", "variant", "shares", "params", "profile", "rng", "target", "status", "error"}
METRICS = {"cycles", "instructions", "random_bytes", "stack_bytes", "code_bytes"}


def test_json_is_a_list_of_results_and_nothing_else(maskbench):
    done = maskbench(
        "run", "A2B", "--variant", "tuned,cgmz22-table", "--orders", "1,7", "--set", "batch=32", "--json"
    )

    results = json.loads(done.stdout)
    assert done.returncode == 0
    assert [(each["variant"], each["shares"], each["status"]) for each in results] == [
        ("tuned", 2, "ok"),
        ("tuned", 8, "ok"),
        ("cgmz22-table", 2, "ok"),
        ("cgmz22-table", 8, "unsupported"),
    ]
    assert all(set(each) >= PROMISED_FIELDS | METRICS for each in results)
    assert results[0]["random_bytes"] == 4 * 15
    assert "4/4" in done.stderr


def test_the_table_shows_the_numbers_and_their_label(maskbench):
    arguments = ("run", "a2b", "--variant", "bc22-bitsliced", "--shares", "3", "--bind", "and=isw,pini1")
    results = json.loads(maskbench(*arguments, "--json").stdout)

    table = maskbench(*arguments).stdout

    assert "a2b (modelled)" in table
    for result in results:
        (row,) = (line for line in table.splitlines() if f"{result['cycles']:,}" in line)
        assert f"and={result['bindings']['and']}" in row
    assert "has no security claim: add=bc22-bitsliced needs PINI" in table


def test_a_repeated_define_is_swept_and_a_range_is_refused(tmp_path):
    (tmp_path / "f.c").touch()
    (config := tmp_path / "own.toml").write_text('[[bench]]\nfunction = "f"\nsources = "f.c"\nshares = 2')

    def origins(*defines):
        _, sweep = select_sweep(str(config), SweepOptions("", defines=[*defines]).config_keys())
        return [run.origin for run in sweep.runs]

    assert origins("N=4", "FAST", "N=MAX(4,8)") == ["N=4", "N=MAX(4,8)"]
    with pytest.raises(BadInputError, match="--define N: '4-8' may mean several values"):
        origins("N=4-8")


def test_failed_runs_exit_1_and_do_not_stop_the_sweep(maskbench, tmp_path):
    (tmp_path / "own.c").write_text(
        "int wrong(void) { return 1; }\n"
        "int endless(void) { for (;;) {} }\n"
        "int wild(void) { *(volatile int *)0x30000000 = 1; return 0; }\n"
        "volatile char big[1 << 20]; int oversized(void) { return big[0]; }\n"
        "int right(void) { return 0; }\n"
    )
    names = ("wrong", "endless", "wild", "oversized", "right")
    benches = [f'[[bench]]\nfunction = "{name}"\nsources = "own.c"\nshares = 2\n' for name in names]
    (tmp_path / "faults.toml").write_text("".join(benches))

    done = maskbench("run", "faults.toml", "--json")

    assert done.returncode == 1
    assert [(each["status"], each["cycles"] is None) for each in json.loads(done.stdout)] == [
        ("wrong_output", True),
        ("timeout", True),
        ("fault", True),
        ("does_not_fit", True),
        ("ok", False),
    ]


def test_a_dry_run_lists_runs_and_stores_nothing(maskbench, tmp_path):
    done = maskbench("run", "bench_configs/dan22-table2.toml", "--dry-run", "--json")

    runs = json.loads(done.stdout)
    assert len(runs) == 60
    assert all(set(each) >= PROMISED_FIELDS and not set(each) & METRICS for each in runs)
    assert not (tmp_path / "home").exists()


def test_options_replace_the_keys_of_a_config(maskbench):
    options = ("--shares", "5", "--set", "bits=7", "--variant", "tuned", "--rng", "40", "--opt", "Os")

    (run,) = json.loads(maskbench("run", "dan22-table2", *options, "--dry-run", "--json").stdout)

    assert (run["shares"], run["params"], run["rng"]) == (5, {"bits": 7, "batch": 32}, "40")
    assert (run["profile"], run["flags"]) == ("stm32f407", ["-Os"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("run", "a2c"), "FAMILY: unknown family 'a2c'; did you mean 'a2b'?"),
        (("list", "a2c"), "did you mean 'a2b'?"),
        (("run", "a2b", "--variant", "tunned"), "--variant: unknown variant 'tunned'; did you mean 'tuned'?"),
        (("run", "a2b", "--set", "bits"), "--set: expected NAME=VALUE"),
        (("run", "a2b", "--set", "bit=8"), "--set bit: unknown parameter 'bit'; did you mean 'bits'?"),
        (("run", "a2b", "--shares", "2", "--orders", "2"), "--shares: shares 2 contradict orders 2"),
        (("run", "missing.toml"), "missing.toml: cannot be read"),
        (("run", "typo.toml"), "typo.toml: bench[1].sharez: unknown key 'sharez'; did you mean 'shares'?"),
        (("run", "quick-tour", "--rng", "\x1b[31m"), "--rng: unknown rng '\\x1b[31m'"),
    ],
)
def test_bad_input_exits_2_with_one_line(maskbench, tmp_path, arguments, message):
    (tmp_path / "typo.toml").write_text('[[bench]]\nfamily = "and"\nsharez = 2')

    done = maskbench(*arguments)

    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr


def test_a_missing_toolchain_exits_3(maskbench, tmp_path):
    done = maskbench("run", "and", "--toolchain", "gcc", PATH=str(tmp_path))

    assert done.returncode == 3
    assert "arm-none-eabi-gcc is not on PATH" in done.stderr


def test_list(maskbench):
    (family,) = json.loads(maskbench("list", "and", "--json").stdout)

    assert set(family["variants"]) >= {"isw", "pini1", "dom"}
    assert "dan22-one-hot" in maskbench("list").stdout
    assert "at most 7 shares" in maskbench("list", "a2b").stdout
