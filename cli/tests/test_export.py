"""`plot`, `export` and `replay`, as a user runs them."""

import csv
import io
import json

import pytest
from typer.testing import CliRunner

from maskbench.main import app
from maskbench_core.errors import BadInputError

CONFIG = """
[[bench]]
family = "a2b"
variants = "tuned"
shares = [2, 3]
params = { bits = 8, batch = 32 }
toolchain = "clang"

[[bench]]
function = "Bench_Draw"
sources = ["draw.c"]
shares = 2
profile = "slow.toml"
toolchain = "clang"
"""


@pytest.fixture
def results(maskbench, tmp_path):
    (tmp_path / "sweep.toml").write_text(CONFIG)
    (tmp_path / "slow.toml").write_text('extends = "stm32f407"\nname = "slow"\nperipheral_wait = 5\n')
    (tmp_path / "draw.c").write_text(
        "#include <maskbench.h>\nint Bench_Draw(void) { mb_random(); return 0; }\n"
    )
    return json.loads(maskbench("run", "sweep.toml", "--json", "--workers", 1).stdout)


def test_plots_tables_and_results(maskbench, results, tmp_path):
    table = maskbench("export", "table", "A2B", "--set", "bits=8", "--orders", "1-2").stdout
    assert f"| tuned | {results[0]['cycles']:,} | {results[1]['cycles']:,} |" in table
    assert maskbench("plot", "a2b", "-o", "a2b.PDF", "--metric", "random-bytes").returncode == 0
    assert (tmp_path / "a2b.PDF").read_bytes().startswith(b"%PDF")
    (row,) = csv.DictReader(io.StringIO(maskbench("export", "results", "--variant", "Bench_Draw").stdout))
    assert (row["provenance"], row["profile"], row["cycles"]) == (
        "modelled",
        "slow",
        str(results[2]["cycles"]),
    )


def test_a_bundle_reproduces_its_numbers_and_a_changed_one_is_caught(maskbench, results, tmp_path):
    maskbench("export", "bundle", "-o", "bundle.json")
    for name in ("sweep.toml", "slow.toml", "draw.c"):
        (tmp_path / name).unlink()
    elsewhere = {"MASKBENCH_HOME": str(tmp_path / "other"), "MASKBENCH_CACHE": str(tmp_path / "other-cache")}
    replayed = maskbench("replay", "bundle.json", "--workers", 1, **elsewhere)
    assert (replayed.returncode, replayed.stdout[:21]) == (0, "Every number matched:")
    assert "of 3 runs" in replayed.stdout

    bundle = json.loads((tmp_path / "bundle.json").read_text())
    bundle["parts"] = bundle["parts"][:1]
    bundle["parts"][0]["results"][1] |= {"cycles": results[1]["cycles"] + 1, "toolchain_version": "9.0.0"}
    (tmp_path / "bundle.json").write_text(json.dumps(bundle), encoding="utf-16")
    replayed = maskbench("replay", "bundle.json", "--json", "--workers", 1, **elsewhere)
    same, changed = json.loads(replayed.stdout)["runs"]
    assert (replayed.returncode, same["differences"]) == (1, [])
    cycles = results[1]["cycles"]
    assert changed["differences"] == [{"field": "cycles", "bundled": cycles + 1, "replayed": cycles}]
    assert changed["causes"][0].startswith("the compiler's version was 9.0.0")


def test_a_library_is_checked_and_never_replaces_files(maskbench, tmp_path):
    command = ("export", "library", "and", "--variant", "isw", "--orders", 2, "--toolchain", "clang")
    assert "calls gave the right output" in maskbench(*command).stdout
    assert "#define MB_SHARES 3" in (tmp_path / "and-isw-order2/masked_and.h").read_text()
    again = maskbench(*command)
    assert (again.returncode, "not an empty folder" in again.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("plot -o a.jpg", "--output: unknown format 'jpg'"),
        ("export table --shares many", "--shares: 'many' is not a whole number"),
        ("export library a2b --shares 2", "--variant: a library needs exactly one of"),
        ("export library a2b --prefix 1x", "--prefix: must be"),
        ("replay /dev/null", "is not a bundle"),
        ("choose saber --cycles fast", "--cycles: 'fast' is not an amount"),
    ],
)
def test_bad_input(arguments, words):
    with pytest.raises(BadInputError) as caught:
        CliRunner().invoke(app, arguments.split(), catch_exceptions=False)
    assert words in str(caught.value)
