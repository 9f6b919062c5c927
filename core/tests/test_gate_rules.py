"""Weaker leakage tests, idle budgets, and the way from a run back to its bench."""

import pytest

from maskbench_core.analyses.leakage.report import AskedTest
from maskbench_core.analyses.secrets import Secret
from maskbench_core.sweeps.benches import bench_of
from maskbench_core.sweeps.config import parse_config, read_config
from maskbench_core.sweeps.expansion import expand
from maskbench_core.verdicts import leakage_tests
from maskbench_core.verdicts.budget_checks import idle_budget
from maskbench_core.verdicts.leakage_tests import weakenings

USUAL = {"fixed": "both", "test_order": 2, "window": 20}


def a_test(secrets=("x",), **options):
    secrets = [Secret(symbol=each) if isinstance(each, str) else each for each in secrets]
    return leakage_tests.Tested(
        test=AskedTest(**USUAL | options), secrets=secrets, seed=1, rng="trng", leaking=[]
    )


@pytest.mark.parametrize(
    ("weaker", "words", "is_one_way"),
    [
        ({"traces": 9999}, "traces 10,000 to 9,999", True),
        ({"noise": 0.5}, "noise 0 to 0.5", True),
        ({"test_order": 1, "window": 0}, "test_order 2 to 1", True),
        ({"window": 19}, "window 20 to 19", True),
        ({"window": 0}, "window 20 to 0", True),
        ({"fixed": "drawn"}, "fixed both to drawn", True),
        (
            {"models": ["value", "register", "operand", "result", "load", "store"]},
            "without the model memory",
            True,
        ),
        ({"within": "f"}, "within the whole call to f", True),
        ({"public": ["f"]}, "f is now declared public", True),
        ({"secrets": [Secret(symbol="x", bits=8)]}, "the secret x is shared otherwise", False),
        ({"secrets": []}, "the secret x is left out", True),
        ({"classes": "fixed-fixed"}, "classes fixed-random to fixed-fixed", False),
        ({"secrets": [Secret(symbol="x", modulus=2)]}, "the secret x is shared otherwise", False),
    ],
)
def test_each_option_can_weaken_a_test(weaker, words, is_one_way):
    assert weakenings(a_test(), a_test(**weaker)) == [words]
    assert a_test().is_as_strong_as(a_test(**weaker)) == is_one_way


def test_new_masks_and_another_set_up_weaken_a_test():
    assert weakenings(a_test(), a_test().model_copy(update={"masks": ["text"]})) == [
        "text now gets fresh masks"
    ]
    assert weakenings(a_test(), a_test().model_copy(update={"setup": "deal"})) == ["setup none to deal"]


def test_work_that_moves_into_a_public_function_weakens_a_test():
    old = a_test(public=["f"]).model_copy(update={"traced_functions": ["g"]})
    new = a_test(public=["f"]).model_copy(update={"untraced_functions": ["f", "g"]})
    assert weakenings(old, new) == ["g no longer runs outside what is public"]


def test_no_option_of_a_test_is_left_unjudged():
    judged = {"traces", "noise", "test_order", "window", "fixed", "models", "within", "classes", "public"}
    # The cost limit acts through the order and the window, and a control takes the model `toggle` away.
    assert AskedTest.model_fields.keys() - judged == {"export", "max_seconds", "without_register"}


def test_the_exact_check_of_hardware_has_no_traces_to_lose():
    both = a_test(models=["toggle", "glitch"], traces=500)
    assert both.is_as_strong_as(a_test(models=["glitch"]))
    assert weakenings(both, a_test(models=["glitch"])) == ["without the model toggle"]


BENCHES = '[[bench]]\nfamily = "a2b"\nvariants = "tuned"\nshares = 2\n[[bench]]\nfamily = "and"\nshares = 3\n'


def fault_of(budget):
    config = read_config(f"{BENCHES}[[budget]]\nrise = 1\n[[budget]]\nrise = 1\n{budget}".encode())
    return idle_budget(config.budget, expand(config).runs, "maskbench.toml")


@pytest.mark.parametrize(
    ("budget", "hint"),
    [
        (
            'variant = "tunde"',
            "budget[2].variant: matches no case: unknown variant 'tunde'; did you mean 'tuned'",
        ),
        ('variant = ["tuned", "iws"]', "did you mean 'isw'"),
        ('family = "ml-*"', "unknown family 'ml-*'"),
        ('profile = "stm32f407"', "unknown profile"),
        ("shares = 4", "the cases have 2"),
        ("params = { bist = 16 }", "did you mean 'bits'"),
        ("params = { bits = 3 }", "no case matches all"),
        ('family = "a2b"\nshares = 3', "no case matches all"),
        ('metric = "luts"', "none of the cases that it covers has luts"),
    ],
)
def test_a_budget_that_guards_nothing_is_refused(budget, hint):
    assert hint in str(fault_of(budget))


@pytest.mark.parametrize(
    "budget", ['variant = "TUN*"', 'shares = "3-8"', "params = { Bits = 16 }", 'metric = ["luts", "cycles"]']
)
def test_a_budget_that_guards_something_is_taken(budget):
    assert fault_of(budget) is None


@pytest.mark.parametrize(
    "bench",
    [
        {
            "family": ["a2b", "b2a"],
            "shares": [2, 3],
            "opt": ["Os"],
            "flags": "-fno-inline",
            "rng": ["prng", 9],
        },
        {"family": "add", "bindings": {"and": ["isw", "pini1"]}, "shares": 3, "seed": 4, "leakage": True},
        {"family": "ml-kem-512", "shares": 2, "profile": "chip.toml", "max_cycles": 10**9},
        {"family": "a2b", "shares": 2, "target": "rtl", "synthesis": False, "leakage": {"noise": 1}},
        {"family": "and", "shares": 2, "target": "rtl", "leakage": {"without_register": "*"}},
        {"family": "and", "shares": 2, "target": "board", "repeats": 9, "toolchain": "gcc"},
        {
            "function": "f",
            "sources": "*.c",
            "includes": "inc",
            "defines": {"N": 2},
            "secrets": [{"symbol": "x"}],
        },
    ],
)
def test_each_run_has_a_bench_that_gives_it_alone(bench):
    files = {"a b.c": b"", "inc/a.h": b"", "chip.toml": b'name = "chip"\nextends = "stm32f407"'}
    config = parse_config({"bench": bench, "files": files})
    runs = [each for each in expand(config).runs if not each.unsupported]
    assert runs
    for run in runs:
        assert expand(config.model_copy(update={"bench": [bench_of(run)]})).runs == [run]
