"""The streamed t-values against SciPy's and SCALib's, on the exported traces."""

import json

import numpy as np
import pytest
from scipy import stats

from maskbench_core.analyses.leakage import cost
from maskbench_core.analyses.leakage.report import MODELS
from maskbench_worker.analyses.leakage import abi, passes, statistics

#: Shares, masks, a leak, a constant, and a lopsided product.
MIXED = """
    ldr r2, [r0]; ldr r6, [r1, #MB_RNG_DR]; ldr r3, [r0, #4]; and r7, r2, r3; ands r7, r6; eors r2, r3;
    uxtb r6, r6; mul r7, r6, r6; str r7, [r0, #8]; str r2, [r0, #8]; movs r2, #7; ands r3, r2;
    ldr r2, [r0]; ldr r3, [r0, #4]; eors r2, r3; and r2, r2, r2, ror #1; and r2, r2, r2, ror #2
"""
#: Not a whole number of batches, and one more in the first class.
TRACES = 3001


def scipy_t(exported, transform):
    classes = (exported["traces"][exported["classes"] == each].astype(float) for each in (0, 1))
    with np.errstate(all="ignore"):
        return np.nan_to_num(stats.ttest_ind(*map(transform, classes), equal_var=False).statistic)


def moment(order):
    def transform(traces):
        centred = traces - traces.mean(axis=0)
        return (
            traces
            if order == 1
            else centred**2
            if order == 2
            else np.nan_to_num(centred / centred.std(0)) ** 3
        )

    return transform


def peaks(t, points, count):
    largest = np.zeros(count)
    np.maximum.at(largest, points, np.abs(t))
    return largest


def assert_curves_match(probed, order, t, rtol):
    exported, curves = probed.exported, json.loads(probed.artifacts["t-trace.json"])["curves"]
    ours = {curve["name"]: np.abs(curve["t"]) for curve in curves if curve["order"] == order}
    assert np.abs(t).max() > 2
    for model in MODELS:
        own = exported["models"] == model.encode()
        expected = peaks(t[own], exported["steps"][own], len(ours[model]))
        np.testing.assert_allclose(ours[model], expected, atol=0.051, rtol=rtol)


@pytest.mark.filterwarnings("ignore:Precision loss")
@pytest.mark.parametrize(("test_order", "noise"), [(1, 0), (1, 2.5), (2, 0), (3, 0), (3, 1)])
def test_t_values_agree_with_scipy(probe_assembly, test_order, noise):
    probed = probe_assembly(MIXED, traces=TRACES, test_order=test_order, noise=noise, window=0, export=True)
    for order in range(1, max(test_order, 2) + 1):
        assert_curves_match(probed, order, scipy_t(probed.exported, moment(order)), 1e-5)


@pytest.fixture(scope="module")
def paired(probe_assembly):
    """With every pair of samples in the window, by the earlier one's instruction."""
    probed = probe_assembly(MIXED, traces=TRACES, test_order=3, window=4, export=True)
    steps = probed.exported["steps"].astype(int)
    first, second = np.triu_indices(len(steps), 1)
    near = steps[second] - steps[first] <= 4
    return probed, first[near], second[near]


def assert_pairs_match(probed, first, t, rtol):
    curves = json.loads(probed.artifacts["t-trace.json"])["curves"]
    [ours] = (np.abs(curve["t"]) for curve in curves if curve["name"] == "pairs")
    assert ours.max() > 10
    np.testing.assert_allclose(
        ours, peaks(t, probed.exported["steps"][first], len(ours)), atol=0.051, rtol=rtol
    )


@pytest.mark.filterwarnings("ignore:Precision loss")
def test_bivariate_t_values_agree_with_scipy(paired):
    probed, first, second = paired

    def products(traces):
        centred = traces - traces.mean(axis=0)
        return centred[:, first] * centred[:, second]

    assert_pairs_match(probed, first, scipy_t(probed.exported, products), 1e-4)


@pytest.mark.filterwarnings("ignore:Precision loss")
def test_t_values_agree_with_scalib(paired):
    """SCALib's variances divide by n, not by n - 1."""
    try:
        from scalib.metrics import MTtest, Ttest
    except ImportError:
        pytest.skip("SCALib needs a processor with AVX2")
    probed, first, second = paired
    traces, classes = probed.exported["traces"], probed.exported["classes"]
    univariate, bivariate = Ttest(d=3), MTtest(d=2, pois=np.array([first, second], np.uint32))
    univariate.fit_u(traces, classes)
    bivariate.fit_u(traces, classes)
    for order, t in enumerate(univariate.get_ttest(), 1):
        # It gives no number where a class is constant.
        assert np.isfinite(t).sum() > 30
        filled = np.where(np.isfinite(t), t, scipy_t(probed.exported, moment(order)))
        assert_curves_match(probed, order, filled, 1e-3)
    assert_pairs_match(probed, first, np.nan_to_num(bivariate.get_ttest()), 1e-3)


def test_the_classes_are_interleaved(paired):
    classes = paired[0].exported["classes"]
    assert np.bincount(classes).tolist() == [1501, 1500]
    assert 1350 < np.count_nonzero(np.diff(classes)) < 1650


def test_many_small_passes_find_what_one_does(probe_assembly, paired, monkeypatch):
    monkeypatch.setitem(cost._SAMPLES_PER_PASS, 6, 17)
    monkeypatch.setattr(passes, "PAIRS_PER_PASS", 100)
    whole, in_parts = paired[0], probe_assembly(MIXED, traces=TRACES, test_order=3, window=4)
    assert in_parts.artifacts["t-trace.json"] == whole.artifacts["t-trace.json"]
    assert [leak for leak in in_parts.report.leaks if leak.order == 1] == [
        leak for leak in whole.report.leaks if leak.order == 1
    ]


@pytest.mark.full
@pytest.mark.parametrize("test_order", [1, 3])
def test_the_portable_build_gives_the_same_t_values(probe_assembly, monkeypatch, test_order):
    quickest, portable = (
        probe_assembly(MIXED, traces=TRACES, test_order=test_order),
        abi.native(portable=True),
    )
    monkeypatch.setattr(abi, "native", lambda _=False: portable)
    again = probe_assembly(MIXED, traces=TRACES, test_order=test_order)
    assert again.artifacts["t-trace.json"] == quickest.artifacts["t-trace.json"]


@pytest.mark.parametrize(("tests", "traces"), [(1, 200), (10**4, 200), (10**7, 200), (10**7, 10**5)])
def test_the_threshold_is_bonferronis(tests, traces):
    exact = stats.t.isf(statistics.FALSE_ALARMS / (2 * tests), traces // 2 - 1)
    assert statistics.threshold(tests, traces) == pytest.approx(max(exact, 4.5), abs=0.03)


def test_a_hit_that_does_not_return_is_no_leak(probe_assembly, monkeypatch):
    monkeypatch.setattr(statistics, "threshold", lambda tests, traces: 0.5 if tests > 40 else 4.5)
    probed = probe_assembly("ldr r2, [r0]; ldr r6, [r1, #MB_RNG_DR]; eors r2, r6; ands r2, r6")
    assert probed.result.max_t > probed.result.threshold
    assert (probed.verdict, probed.report.unconfirmed > 0) == ("none_found", True)
