"""What a leakage test covered. Every table, badge and export takes its words from here."""

from collections.abc import Sequence
from typing import NamedTuple

from maskbench_core.analyses.leakage.report import (
    HARDWARE_MODELS,
    MODELS,
    MOMENTS,
    LeakageReport,
    LeakageTest,
)

_SECRETS = {"zero": "a zero secret", "drawn": "a drawn secret", "both": "each of a zero and a drawn secret"}
_GLITCHES = "every single glitch-extended probe, exactly"


class Coverage(NamedTuple):
    #: False only for the whole call, under all models, at every tuple of up to `shares - 1` samples.
    partial: bool
    #: One sentence.
    covers: str


def coverage_of(report: LeakageReport, shares: int) -> Coverage:
    if report.version == "1":
        return first_coverage(report.test)
    test = report.test
    if report.probing and report.probing.skipped:
        test = test.model_copy(update={"models": ["toggle"]})
    has_all_pairs = test.is_bivariate and test.window >= report.instructions - 1
    gaps = _left_out(test, shares, has_all_pairs)
    gaps += [f"{name} itself, of which no word was read in all its shares" for name in report.read_in_part]
    left_out = f"; it left out {_listed(gaps)}" if gaps else ""
    return Coverage(bool(gaps), f"{_covered(test, test.moments, has_all_pairs)}{left_out}.")


def first_coverage(test: LeakageTest) -> Coverage:
    """Version 1 had one fixed secret, no variances at order 1, and verdicts on secrets that were not read."""
    covered = _covered(test, test.test_order, has_all_pairs=False)
    return Coverage(True, f"{covered}; an earlier and weaker test gave this verdict, so run it again.")


def _is_of_hardware(test: LeakageTest) -> bool:
    return test.models[0] in HARDWARE_MODELS


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _covered(test: LeakageTest, moments: int, has_all_pairs: bool) -> str:
    if test.models == ["glitch"]:
        control = f", without the registers {test.without_register}" * bool(test.without_register)
        return f"Covers {_GLITCHES}{control}"
    if _is_of_hardware(test):
        sample, steps, scope = "clock", "clocks", "the flip-flops' toggles, by "
    else:
        models = f"the model{'s' * (len(test.models) > 1)} {_listed(test.models)}"
        sample, steps = "sample", "instructions"
        scope = (
            f"the calls of {test.within}" if test.within else "the call" if test.public else "the whole call"
        )
        scope += f" under {'all models' if set(MODELS) <= set(test.models) else models}, by "
    tested = f"the {_listed(MOMENTS[:moments])} of each {sample}"
    if test.is_bivariate:
        tested += (
            " and by every pair" if has_all_pairs else f" and by pairs up to {test.window} {steps} apart"
        )
    noise = f" with noise {test.noise:g}" if test.noise else ""
    other = "another fixed one" if test.classes == "fixed-fixed" else "random ones"
    glitches = f", and {_GLITCHES}" * ("glitch" in test.models)
    traces = f"{test.traces:,} traces{noise} of {_SECRETS[test.fixed]} against {other}"
    return f"Covers {scope}{tested}, in {traces}{glitches}"


def _left_out(test: LeakageTest, shares: int, has_all_pairs: bool) -> list[str]:
    offered = HARDWARE_MODELS if _is_of_hardware(test) else MODELS
    missing = [model for model in offered if model not in test.models]
    gaps = {
        "the rest of the call": test.within,
        f"what was declared public ({', '.join(test.public)})": test.public,
        f"the model {missing[0]}" if len(missing) == 1 else "the other models": missing,
        "what the noise hides": test.noise,
        "a second fixed secret": test.fixed != "both" and test.models != ["glitch"],
        "pairs further apart" if test.is_bivariate else "pairs": shares > 2 and not has_all_pairs,
        "pairs of glitch-extended probes": shares > 2 and has_all_pairs and "glitch" in test.models,
        "triples" if shares == 4 else f"tuples of 3 to {shares - 1}": shares > 3,
    }
    return [gap for gap, applies in gaps.items() if applies]
