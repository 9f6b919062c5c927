"""A verdict says no more than its test covered, also where an earlier release stored it."""

import pytest

from maskbench_core.analyses.leakage.badges import Badge
from maskbench_core.analyses.leakage.coverage import coverage_of
from maskbench_core.analyses.leakage.probing import ProbingReport
from maskbench_core.analyses.leakage.report import LEAKAGE_VERSION, MODELS, LeakageReport, LeakageTest
from maskbench_core.records.results import Result

QUIET = {
    "instructions": 100,
    "samples": 500,
    "tests": 500,
    "max_t_by_model": {},
    "leaks": [],
    "leak_count": 0,
}
QUIET |= {"leaking": [], "unconfirmed": 0, "timing": [], "processor_seconds": 1}
HARDWARE = ["toggle", "glitch"]


def report(probing=None, **test):
    test = LeakageTest(**{"fixed": "both"} | test)
    return LeakageReport(version=LEAKAGE_VERSION, test=test, probing=probing, **QUIET)


def result(shares, leakage):
    axes = {"family": "and", "variant": "tuned", "profile": "stm32l4r5", "rng": "trng", "status": "ok"}
    return Result(**axes, shares=shares, order=shares - 1, verdict="none_found", leakage=leakage)


@pytest.mark.parametrize(
    ("shares", "test", "left_out"),
    [
        (2, {}, None),
        (2, {"test_order": 3}, None),
        (2, {"classes": "fixed-fixed"}, None),
        (2, {"within": "add"}, "the rest of the call"),
        (2, {"models": MODELS[:-1]}, "the model memory"),
        (2, {"models": ["value"], "noise": 0.5}, "the other models and what the noise hides"),
        (2, {"fixed": "zero"}, "a second fixed secret"),
        (2, {"fixed": "drawn"}, "a second fixed secret"),
        (3, {}, "pairs"),
        (3, {"test_order": 2, "window": 0}, "pairs"),
        (3, {"test_order": 2, "window": 98}, "pairs further apart"),
        (3, {"test_order": 2, "window": 99}, None),
        (4, {"test_order": 3, "window": 5000}, "triples"),
        (8, {"test_order": 2}, "pairs further apart and tuples of 3 to 7"),
        (2, {"models": HARDWARE}, None),
        (2, {"models": ["toggle"]}, "the model glitch"),
        (2, {"models": ["glitch"], "fixed": "zero"}, "the model toggle"),
        (2, {"models": HARDWARE, "probing": ProbingReport(skipped="too large")}, "the model glitch"),
        (3, {"models": HARDWARE, "test_order": 2, "window": 100}, "pairs of glitch-extended probes"),
    ],
)
def test_a_test_is_partial_and_says_why(shares, test, left_out):
    partial, covers = coverage_of(report(**test), shares)
    assert (partial, covers.partition("; it left out ")[2]) == (
        bool(left_out),
        f"{left_out}." * bool(left_out),
    )


def test_the_sentence_names_what_was_tested():
    tested = report(traces=2000, test_order=2, models=["value", "load"], within="add", noise=1.5)
    assert coverage_of(tested, 2).covers.startswith(
        "Covers the calls of add under the models value and load, by the mean and variance of each sample "
        "and by pairs up to 20 instructions apart, in 2,000 traces with noise 1.5 of each of a zero and a "
        "drawn secret against random ones;"
    )


@pytest.mark.parametrize("written", [{"version": "1", "test": {"fixed": "zero"}}, {"test": {}}])
def test_a_verdict_of_the_first_version_is_partial(written):
    """A store writes every field, and a bundle leaves the defaults out."""
    stored = result(2, QUIET | written)
    assert stored.partial
    assert "by the mean of each sample, in 10,000 traces of a zero secret" in stored.covers


def test_a_stored_badge_of_the_first_version_claims_no_order_and_yields_to_a_new_test():
    test = {"test_order": 3, "traces": 1_000_000}
    old = Badge.model_validate(
        {"run_id": 9, "verdict": "none_found", "order": 3, "zero_masks": False, "test": test}
    )
    assert (old.label, old.order, old.partial) == ("none found (partial test)", 2, True)
    assert Badge.of(result(4, report()), 1).weight > old.weight


def test_no_client_can_call_a_partial_test_whole():
    claimed = result(3, report()).model_dump() | {"partial": False, "covers": "everything"}
    assert Result(**claimed) == result(3, report())
