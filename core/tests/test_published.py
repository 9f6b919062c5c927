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
}
SIMPLE = {"family": "compare", "variants": "simple", "shares": 2, "profile": "stm32f407"}


def figures(bench, **changes):
    (spec,) = expand(parse_config({"bench": bench | changes})).runs
    found = published_for(Result.of(spec, "ok", cycles=23_500, random_bytes=1536))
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
