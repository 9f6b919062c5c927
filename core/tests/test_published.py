import pytest

from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.papers.published import mapping, published_for, published_rows
from maskbench_core.records.results import Result
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand

ONE_HOT = {
    "family": "a2b",
    "variants": "dan22-one-hot",
    "shares": 3,
    "params": {"bits": 8, "batch": 32},
    "profile": "stm32f407",
    "opt": "O3",
}
SIMPLE = {"family": "compare", "variants": "simple", "shares": 2, "profile": "stm32f407"}


def figures(bench, version="9.2.1", files=None, **changes):
    config = {"bench": {"toolchain": "gcc"} | bench | changes, "files": files or {}}
    (spec,) = expand(parse_config(config)).runs
    found = published_for(Result.of(spec, "ok", cycles=23_500, random_bytes=1536, toolchain_version=version))
    return {figure.metric: figure for figure in found}


def test_the_same_work_gets_its_figures_ratios_and_citation():
    found = figures(ONE_HOT)
    cycles = found["cycles"]
    assert (cycles.value, cycles.ratio, cycles.table, cycles.differences) == (47_000, 0.5, "2", [])
    assert (cycles.provenance, found["random_bytes"].ratio) == ("published", 1)
    assert "One-Hot Conversion" in cycles.citation


@pytest.mark.parametrize(
    "changes",
    [{"shares": 5}, {"variants": "tuned"}, {"params": {"bits": 8}}, {"params": {"bits": 9, "batch": 32}}],
)
def test_other_work_gets_none(changes):
    assert figures(ONE_HOT, **changes) == {}


def test_cycles_need_the_same_source_of_randomness():
    assert figures(ONE_HOT, rng="free")["cycles"].value == 27_300
    assert list(figures(ONE_HOT, rng="prng")) == ["random_bytes"]


def test_another_platform_is_said_so():
    found = figures(ONE_HOT, profile="stm32l4r5")
    assert "another platform" in found["cycles"].differences[0]
    assert found["random_bytes"].differences == []


@pytest.mark.parametrize(
    ("changes", "ours", "is_in_legend"),
    [
        ({"version": "12"}, "gcc 12 -O3", False),
        ({"opt": "O0"}, "gcc 9.2.1 -O0", True),
        ({"flags": "-funroll-loops"}, "gcc 9.2.1 -O3 -funroll-loops", True),
        ({"toolchain": "clang"}, "clang 9.2.1 -O3", True),
    ],
)
def test_another_build_is_said_so_where_it_changes_the_number(changes, ours, is_in_legend):
    found = figures(ONE_HOT, **changes)
    assert found["cycles"].differences == [f"the paper used gcc 9.2.1 -O3, and ours {ours}"]
    assert found["cycles"].legend == "DAn22 Table 2" + " (gcc 9.2.1 -O3)" * is_in_legend
    assert (found["random_bytes"].differences, found["random_bytes"].legend) == ([], "DAn22 Table 3")


def test_lto_is_not_claimed_for_code_that_is_left_out_of_it():
    kyber = {"family": "kyber768", "variants": "bc22-hardened", "shares": 2, "flags": "-flto"}
    (difference,) = figures(kyber, "9.4.0")["cycles"].differences
    assert difference == "the paper used gcc 9.4.0 -O2 -flto, and ours gcc 9.4.0 -O2"


@pytest.mark.parametrize(("edit", "differences"), [("", 0), ("flash_wait_states = 3", 1)])
def test_an_edited_profile_is_not_the_papers_platform(edit, differences):
    chip = f'name = "stm32f407"\nextends = "stm32f407"\n{edit}'.encode()
    found = figures(ONE_HOT, files={"chip.toml": chip}, profile="chip.toml")["cycles"]
    assert [text.endswith("stm32f407 (edited)") for text in found.differences] == [True] * differences


def test_bindings_choose_the_row():
    def cycles(a2b, gate="isw"):
        return figures(SIMPLE, bindings={"a2b": a2b, "and": gate}).get("cycles")

    assert (cycles("cgv14-bitsliced").value, cycles("kdb22-bitsliced").value) == (363_000, 331_000)
    assert cycles("cgv14-bitsliced").differences == []
    assert cycles("cgv14-bitsliced", "dom").differences == ["the paper does not use and=dom"]
    assert cycles("tuned") is None


@pytest.mark.parametrize("match", mapping().match, ids=lambda match: f"{match.family}-{match.rows['source']}")
def test_every_match_selects_rows_of_a_cited_paper(match):
    rows = list(filter(match.selects, published_rows()))
    assert {row.variant for row in rows} == set(match.variants)
    assert all((row.platform in mapping().platforms) != match.hardware for row in rows)
    assert {row.source for row in rows} <= set(load_catalogue().bibliography)
    assert {row.randomness_source for row in rows} <= {"", *mapping().randomness}
    assert match.params.keys() <= load_catalogue().family(match.family).params.keys()
