"""Whole runs on the rtl target, from a config."""

import io

import numpy as np
import pytest
from scipy import stats

from maskbench_core.analyses.leakage.report import TTrace
from maskbench_core.errors import BadInputError
from maskbench_core.papers.published import published_for
from maskbench_core.records.metrics import Metrics
from maskbench_core.resources import bench_configs_dir
from maskbench_core.sweeps.attaching import load_config
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_worker.circuits import adders
from maskbench_worker.execute import execute
from maskbench_worker.targets.rtl import run

AREA_METRICS = ("flip_flops", "luts", "cells", "logic_depth")

SMALL = {"family": "a2b", "variants": "lzp24-carry-save", "shares": 2, "params": {"bits": 3}}
SMALL |= {"target": "rtl", "synthesis": False}


def outcome_of(**changes):
    (spec,) = expand(parse_config({"bench": SMALL | changes})).runs
    return execute(spec, {})


def ready(name, **changes):
    """The results of a ready config."""
    benches = load_config(bench_configs_dir() / f"{name}.toml").model_dump(exclude_unset=True)["bench"]
    leakage = changes.pop("leakage", {})
    benches = [
        each | changes | ({"leakage": each["leakage"] | leakage} if leakage else {}) for each in benches
    ]
    return [execute(spec, {}).result for spec in expand(parse_config({"bench": benches})).runs]


def test_a_result_has_hardwares_metrics_and_no_others():
    outcome = outcome_of()
    result = outcome.result
    assert result.model_dump(include=set(Metrics.model_fields), exclude_none=True) == {
        "latency": 4,
        "random_bits": 6,
    }
    assert (result.provenance, result.toolchain_version, result.notes, result.claim) == (
        "modelled",
        None,
        [],
        "PINI",
    )
    assert set(outcome.artifacts) == {"design.v", "testbench.v"}
    assert b"module a2b_lzp24_carry_save_d2_k3(" in outcome.artifacts["design.v"]
    assert outcome_of().artifacts == outcome.artifacts


def test_without_yosys_there_is_all_but_the_area(monkeypatch):
    monkeypatch.setattr(run, "synthesiser", lambda: None)
    result = outcome_of(synthesis=True).result
    assert (result.status, result.latency, result.random_bits) == ("ok", 4, 6)
    assert [getattr(result, metric) for metric in AREA_METRICS] == [None] * 4
    assert "no Yosys" in result.notes[0]


def test_a_wrong_design_gets_no_number_and_no_verilog(monkeypatch):
    monkeypatch.setattr(adders, "ceil_log2", lambda value: 0)
    outcome = outcome_of()
    assert (outcome.result.status, outcome.result.latency, outcome.artifacts) == ("wrong_output", None, {})


def test_figure_6_two_shares_leak_at_second_order_only(full_sweep):
    (result,) = ready("lzp24-figure6", leakage={} if full_sweep else {"traces": 20_000})
    assert (result.verdict, result.leakage.leaking) == ("leak", ["toggles at order 2"])


def test_figure_7_three_shares_are_quiet_but_for_zero_masks(full_sweep):
    fresh, zero = ready("lzp24-figure7", leakage={} if full_sweep else {"traces": 50_000})
    assert (fresh.verdict, fresh.leakage.tests) == ("none_found", 2 * 14 + 14 * 13 // 2)
    assert fresh.max_t < fresh.threshold
    assert zero.leakage.leaking == ["toggles at order 1", "toggles at order 2"]


def test_three_shares_do_leak_at_third_order():
    """So the quiet at two orders is not the model's blindness."""
    result = outcome_of(shares=3, leakage={"traces": 200_000, "test_order": 3, "models": "toggle"}).result
    assert result.leakage.leaking == ["toggles at order 3"]


@pytest.mark.parametrize("options", [{"classes": "fixed-fixed"}, {"fixed": "drawn"}, {"noise": 2}])
def test_the_exported_traces_give_the_plotted_t_values(options):
    outcome = outcome_of(rng="zero", leakage={"traces": 4001, "export": True, **options})
    saved = np.load(io.BytesIO(outcome.artifacts["traces.npz"]))
    expected = stats.ttest_ind(
        *(saved["traces"][saved["classes"] == each] for each in (0, 1)), equal_var=False
    )[0]
    (curve,) = TTrace.model_validate_json(outcome.artifacts["t-trace.json"]).curves
    assert saved["traces"].shape == (4001, 4)
    assert curve.t == pytest.approx(expected, abs=0.02)
    assert "glitch-extended probes" in outcome.result.leakage.leaking


def test_the_probing_check_is_part_of_a_test_and_can_stand_alone():
    both = outcome_of(leakage={"traces": 200}).result
    assert (both.verdict, both.traces, both.leakage.probing.flaw_count) == ("none_found", 200, 0)
    alone = outcome_of(leakage={"without_register": "reg_v"}).result
    assert (alone.verdict, alone.traces, alone.max_t, alone.leakage.probing.flaw_count) == (
        "leak",
        None,
        None,
        3,
    )
    assert alone.image_hash == both.image_hash


def test_what_cannot_be_assessed_has_no_verdict():
    large = outcome_of(params={"bits": 16}, leakage={"models": "glitch"}).result
    assert (large.status, large.verdict, "too large" in large.error) == ("ok", None, True)
    assert "no register" in outcome_of(params={"bits": 1}, leakage=True).result.error
    with pytest.raises(BadInputError, match="max_seconds is 1;"):
        outcome_of(leakage={"traces": 8_000_000, "max_seconds": 1})


@pytest.mark.full
def test_the_ready_tables_stand_beside_the_published_ones(require_program):
    require_program("yosys")
    ratios = {
        (name, figure.metric, result.variant, result.shares): figure.ratio
        for name in ("1", "2", "4")
        for result in ready(f"lzp24-table{name}")
        for figure in published_for(result)
        if figure.table == name
    }
    assert len(ratios) == 9 * 2 + 9 * 4 + 18
    for (table, metric, _, shares), ratio in ratios.items():
        if metric in AREA_METRICS:
            assert 0.5 < ratio < 1.1
        else:
            assert ratio == 1 if table != "4" or shares in (3, 4, 8) else ratio <= 1


@pytest.mark.full
def test_figure_3_saves_from_a_quarter_to_a_half():
    latencies = {
        (each.variant, each.shares, each.params["bits"]): each.latency for each in ready("lzp24-figure3")
    }
    saved = {
        case[1:]: 1 - latency / latencies["cgtv15-kogge-stone", *case[1:]]
        for case, latency in latencies.items()
        if case[0] == "lzp24-carry-save"
    }
    assert (max(saved, key=saved.get), max(saved.values())) == ((5, 32), 0.5)
    assert round(min(saved.values()), 2) == 0.27
