"""Files of one name stay apart on their way to the runs, and the runs say which they got."""

import pytest

from maskbench_core.sweeps.attaching import load_config
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand

VARIANT = 'family = "and"\n'


@pytest.fixture
def sweep_of(tmp_path):
    """The config lies in `project`, and the paths of `files` start there."""

    def load(files, *benches):
        text = "".join(f"[[bench]]\nshares = 2\n{bench}\n" for bench in benches)
        for name, contents in (files | {"maskbench.toml": text}).items():
            path = (tmp_path / "project" / name).resolve()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(contents)
        sweep = expand(load_config(tmp_path / "project/maskbench.toml"))
        return [
            (run.origin, sorted(sweep.blobs[digest].decode() for digest in run.files.values()))
            for run in sweep.runs
        ]

    return load


def test_sources_of_one_name(sweep_of):
    files = {"v1/f.c": "one", "v2/f.c": "two", "both.c": "both"}
    benches = [f'function = "f"\nsources = ["both.c", "{each}/f.c"]' for each in ("v1", "v2")]

    assert sweep_of(files, *benches) == [("v1/f.c", ["both", "one"]), ("v2/f.c", ["both", "two"])]


def test_profiles_of_one_name_in_one_bench(sweep_of):
    one, two = (f'name = "chip"\nextends = "stm32f407"\nflash_wait_states = {count}' for count in (1, 2))
    bench = 'family = "and"\nvariants = "isw"\nprofile = ["a/chip.toml", "../b/chip.toml"]'

    runs = sweep_of({"a/chip.toml": one, "../b/chip.toml": two}, bench)

    assert runs == [("a/chip.toml", [one]), ("b/chip.toml", [two])]


def test_variant_folders_of_one_name_are_not_merged(sweep_of):
    folders = {"mine": "a.c", "../v1/mine": "b.c", "../v2/mine": "c.c"}
    files = {f"{folder}/variant.toml": VARIANT for folder in folders}
    files |= {f"{folder}/{name}": name for folder, name in folders.items()}
    benches = [f'family = "and"\nvariants = "mine"\nvariant_folders = "{folder}"' for folder in folders]

    assert sweep_of(files, *benches) == [
        ("mine", ["a.c", VARIANT]),
        ("v1/mine", ["b.c", VARIANT]),
        ("v2/mine", ["c.c", VARIANT]),
    ]


def test_a_later_benchs_source_does_not_replace_that_of_a_folder_from_outside(sweep_of):
    files = {"../lib/src/variant.toml": VARIANT, "../lib/src/f.c": "variant", "src/f.c": "function"}
    variant = 'family = "and"\nvariants = "src"\nvariant_folders = "../lib/src"'

    runs = sweep_of(files, variant, 'function = "f"\nsources = "src/*.c"')

    assert runs == [(None, [VARIANT, "variant"]), (None, ["function"])]
    assert sweep_of(files, variant, 'function = "f"\nsources = "**/*.c"') == runs


@pytest.mark.parametrize(
    ("benches", "origins"),
    [
        ([{"seed": 1}, {"seed": 2}], [None, None]),
        ([{}, {"function": "g", "sources": "b.c"}], [None, None]),
        ([{"defines": {"N": 4, "M": 1}}, {"defines": {"N": 8, "M": 1}}], ["N=4", "N=8"]),
        ([{"includes": "v1"}, {"includes": "v2", "shares": 3}], ["v1/", "v2/"]),
        ([{"sources": ["a.c", "b.c"]}, {"sources": ["b.c", "a.c"]}], ["a.c b.c", "b.c a.c"]),
    ],
)
def test_only_runs_of_one_name_from_different_code_have_an_origin(benches, origins):
    whole = [{"function": "f", "sources": "a.c", "shares": 2} | bench for bench in benches]

    sweep = expand(parse_config({"bench": whole, "files": {"a.c": b"a", "b.c": b"b"}}))

    assert [run.origin for run in sweep.runs] == origins


def test_long_origins_are_short_and_still_differ():
    files = {f"{name}.c": b"" for name in "abcdefg"}
    benches = [
        {"function": "f", "shares": 2, "sources": [f"{name}.c" for name in each]}
        for each in ("abcd", "abce", "g")
    ]

    first, second, _ = (run.origin for run in expand(parse_config({"bench": benches, "files": files})).runs)

    assert first != second
    assert first.startswith("a.c and 3 more #")
