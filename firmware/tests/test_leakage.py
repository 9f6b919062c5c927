"""Leakage tests of the catalogue: every family's secrets, and the papers' figures in simulation."""

import pytest

from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.resources import bench_configs_dir
from maskbench_core.sweeps.attaching import load_config

FAMILIES = load_catalogue().families
#: One family for each way of dealing secrets.
SAMPLE = ("and", "uniform", "compare", "keccak", "ulightsaber")
EVERY_FAMILY = [pytest.param(name, marks=[] if name in SAMPLE else [pytest.mark.full]) for name in FAMILIES]
VALUES = {"traces": 200, "models": "value"}


@pytest.mark.parametrize("family", EVERY_FAMILY)
def test_a_familys_secrets_show_unmasked_and_no_public_value_varies(run_bench, family):
    """Every traced output is checked too, and two traces of each run are compared with the emulator's."""
    params = {"batch": 32} if "batch" in FAMILIES[family].params else {}
    unmasked, masked = run_bench(family=family, variants="tuned", shares="1-2", params=params, leakage=VALUES)
    assert (masked.verdict, masked.error, masked.traces) == ("none_found", None, 200)
    assert {each.depends_on for each in masked.leakage.timing} <= {"mask"}
    # With one share, a refresh has nothing to do, so it never reads its secret.
    assert (unmasked.verdict, unmasked.is_unassessed) == (
        (None, True) if family == "refresh" else ("leak", False)
    )


def test_a_hash_of_part_of_a_word_is_checked(run_bench):
    params = {"operation": "shake256", "input_bytes": 33, "output_bytes": 7}
    [result] = run_bench(family="keccak", variants="bitsliced", shares=2, params=params, leakage=VALUES)
    assert (result.verdict, result.error) == ("none_found", None)


def test_zero_masks_end_the_sampler_modulo_q_and_leak(run_bench):
    bench = {"variants": "bc22-bitsliced", "shares": 2, "params": {"batch": 32}, "leakage": VALUES}
    fresh, zero = run_bench(family="b2a-modp", rng="trng,zero", **bench)
    assert (fresh.verdict, zero.verdict) == ("none_found", "leak")


def figure(run_bench, name, traces):
    [bench] = load_config(bench_configs_dir() / f"{name}.toml").model_dump(exclude_unset=True)["bench"]
    return run_bench(**bench | {"leakage": bench["leakage"] | ({"traces": traces} if traces else {})})


def test_bc22_figure_8_plain_c_leaks_by_its_transitions(run_bench, full_sweep):
    for result in figure(run_bench, "bc22-figure8", None if full_sweep else 1000):
        assert result.verdict == "leak"
        assert result.leakage.max_t_by_model["value"] < result.threshold
        assert all(leak.function and leak.line for leak in result.leakage.leaks)


def test_bc22_figure_9_the_same_hardened_is_quiet(run_bench, full_sweep):
    (result,) = figure(run_bench, "bc22-figure9", None if full_sweep else 1000)

    assert (result.verdict, result.hardened) == ("none_found", True)


def test_lzp24_figure_8_is_quiet_at_second_order_unless_its_masks_are_zero(run_bench, full_sweep):
    fresh, zero = figure(run_bench, "lzp24-figure8", None if full_sweep else 2000)
    assert (fresh.verdict, zero.verdict) == ("none_found", "leak")
    assert fresh.leakage.instructions < fresh.leakage.test.window
    assert {leak.order for leak in zero.leakage.leaks} == {1, 2}
