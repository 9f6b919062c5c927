from random import Random

import pytest

from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.records.results import Result
from maskbench_core.records.specs import OwnCode, RunSpec
from maskbench_core.sweeps.config import read_config
from maskbench_core.verdicts.measurements import measured_runs
from maskbench_core.verdicts.rank_test import p_value
from maskbench_core.verdicts.rules import compare_runs, gravest

USUAL = {"cycles": 1000, "random_bytes": 100, "stack_bytes": 200, "code_bytes": 400, "static_ram_bytes": 8}


def run(status="ok", spec=None, **fields):
    axes = {
        "family": "a2b",
        "variant": "tuned",
        "shares": 2,
        "order": 1,
        "profile": "stm32l4r5",
        "rng": "trng",
    }
    spec = RunSpec(**axes | {"params": {"bits": 16}} | (spec or {}))
    numbers = USUAL if status == "ok" else {}
    return spec, Result.of(spec, status, **numbers | {"toolchain_version": "12.2"} | fields), 1


def budgets(*tables):
    text = '[[bench]]\nfamily = "and"\n' + "".join(f"[[budget]]\n{table}\n" for table in tables)
    return read_config(text.replace("; ", "\n").encode()).budget


def judged(base, head, *tables, pinned=()):
    return compare_runs(measured_runs(base), measured_runs(head), budgets(*tables), measured_runs(pinned))


def verdict(*tables, pinned=(), **head):
    return gravest(case.verdict for case in judged([run()], [run(**head)], *tables, pinned=pinned))


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ({}, "unchanged"),
        *(({name: USUAL[name] + 1}, "regression") for name in list(USUAL)[:4]),
        ({"static_ram_bytes": 9}, "within_budget"),
        ({"cycles": 999}, "improved"),
        ({"cycles": 1, "stack_bytes": 201}, "regression"),
        ({"cycles": 900, "random_bytes": 96}, "randomness_drop"),
        ({"status": "wrong_output"}, "failing"),
        ({"status": "unsupported"}, "missing"),
    ],
)
def test_without_budgets(head, expected):
    assert verdict(**head) == expected


@pytest.mark.parametrize(
    ("table", "head", "expected"),
    [
        ('rise = "2%"', {"cycles": 1020}, "within_budget"),
        ('rise = "2%"', {"cycles": 1021}, "regression"),
        ('Rise = " +0,7 %"', {"cycles": 1007}, "within_budget"),
        ('rise = "0.7%"', {"cycles": 1008}, "regression"),
        ('metric = "stack"; rise = 16', {"stack_bytes": 216}, "within_budget"),
        ('metric = "stack"; rise = "16"', {"stack_bytes": 217}, "regression"),
        ('metric = "stack"; rise = 16', {"cycles": 1001}, "regression"),
        ('metric = "cycles"; limit = 1500', {"cycles": 1500}, "within_budget"),
        ('metric = "cycles"; limit = 1500', {"cycles": 1501}, "over_limit"),
        ('metric = "cycles"; limit = 900', {"cycles": 950}, "over_limit"),
        ('metric = "ram"; rise = 0', {"static_ram_bytes": 9}, "regression"),
        ('rise = "any"', {"random_bytes": 96}, "randomness_drop"),
        ('metric = "randomness"; drop = "4%"', {"random_bytes": 96}, "improved"),
        (
            'variant = "tun*"; shares = "2-3"; params = { bits = 16 }; rise = 5',
            {"cycles": 1005},
            "within_budget",
        ),
        *(
            (f"{other}; rise = 5", {"cycles": 1005}, "regression")
            for other in (
                'family = "b2a"',
                'variant = "x"',
                "shares = 3",
                "params.bits = 8",
                'profile = "f4"',
            )
        ),
    ],
)
def test_budgets(table, head, expected):
    assert verdict(table, **head) == expected


def test_a_later_budget_wins():
    assert verdict("rise = 50", "shares = 2; rise = 5", cycles=1006) == "regression"
    assert verdict("shares = 2; rise = 5", "rise = 50", cycles=1006) == "within_budget"


@pytest.mark.parametrize(
    ("table", "hint"),
    [
        ('metric = "cycels"; rise = 1', "did you mean 'cycles'"),
        ("rise = 0.02", 'a share such as "2%"'),
        ("rise = -1", "is not a count"),
        ('rise = "1,000%"', "is ambiguous"),
        ("limit = 5", "one metric"),
        ('metric = "cycles"', "at least one of"),
    ],
)
def test_bad_budgets(table, hint):
    with pytest.raises(BadInputError, match=rf"budget\[1\].*{hint}"):
        budgets(table)


def test_creep_is_measured_from_the_pinned_release_and_only_a_rise_is_blamed():
    assert verdict('rise = "2%"', cycles=1010, pinned=[run(cycles=991)]) == "within_budget"
    assert verdict('rise = "2%"', cycles=1010, pinned=[run(cycles=990)]) == "creep"
    assert verdict('rise = "2%"; drift = "5%"', cycles=1010, pinned=[run(cycles=990)]) == "within_budget"
    assert verdict('rise = "2%"', pinned=[run(cycles=500)]) == "unchanged"
    assert (
        verdict('rise = "2%"', cycles=1010, pinned=[run(cycles=500, toolchain_version="9")])
        == "within_budget"
    )


@pytest.mark.parametrize(
    "change",
    [
        {"toolchain_version": "13.1"},
        {"model_version": "2"},
        {"profile_hash": "edited"},
        {"spec": {"profile": "stm32f407"}},
        {"spec": {"workload": 2}},
        {"provenance": "measured", "cycle_samples": [5000] * 9},
    ],
)
def test_a_new_environment_starts_a_series_and_is_blamed_on_nobody(change):
    (case,) = judged([run()], [run(cycles=5000, **change)])
    assert case.verdict == "no_baseline"
    assert "a new series starts" in case.reason
    assert case.key != measured_runs([run()])[0].series_key


def test_a_circuits_seed_hides_nothing():
    def circuit(seed, bits):
        return run(spec={"target": "rtl", "seed": seed}, random_bits=bits)

    assert [judged([circuit(1, 8)], [circuit(5, bits)])[0].verdict for bits in (8, 7)] == [
        "unchanged",
        "randomness_drop",
    ]


def test_no_baseline_is_never_a_pass():
    assert [case.verdict for case in judged([], [run()])] == ["no_baseline"]
    assert [case.verdict for case in judged([run("build_failed")], [run()])] == ["no_baseline"]
    assert gravest(["improved", "no_baseline", "unchanged"]) == gravest([]) == "no_baseline"


def test_a_changed_binding_is_the_commits_doing():
    assert verdict(cycles=1001, spec={"bindings": {"and": "isw"}}) == "regression"


def test_two_builds_of_one_function_are_told_apart():
    def both(first, second):
        builds = {"a.c": first, "a.S": second}
        return [
            run(cycles=n, spec={"own_code": OwnCode(function="f", sources=[name])})
            for name, n in builds.items()
        ]

    cases = judged(both(1000, 500), both(1000, 501)[::-1])
    assert [(case.case.details, case.verdict) for case in cases] == [
        ({"from": "a.S"}, "regression"),
        ({"from": "a.c"}, "unchanged"),
    ]


@pytest.mark.parametrize(
    "ending", [run("cancelled"), run("lost"), run("build_failed", toolchain_version=None)]
)
def test_the_machines_faults_become_no_verdict(ending):
    with pytest.raises(CannotRunError):
        measured_runs([ending])


def on_board(samples):
    return run(spec={"target": "board"}, provenance="measured", cycles=samples[0], cycle_samples=samples)


def test_a_board_is_judged_by_medians_and_ranks():
    random = Random(1)

    def noisy(centre):
        return on_board([centre + random.randint(-20, 20) for _ in range(31)])

    same = [judged([noisy(1000)], [noisy(1000)])[0].verdict for _ in range(200)]
    assert same.count("unchanged") >= 195
    assert {judged([noisy(1000)], [noisy(1030)])[0].verdict for _ in range(50)} == {"regression"}
    assert judged([noisy(1000)], [noisy(1030)], 'rise = "10%"')[0].verdict == "within_budget"
    (outlier,) = judged([on_board([1000] * 9)], [on_board([90_000] + [1000] * 8)])
    assert (outlier.verdict, outlier.metrics[0].head) == ("unchanged", 1000)
    assert judged([on_board([1000] * 9)], [on_board([1001] * 9)])[0].verdict == "regression"
    (few,) = judged([on_board([1000] * 3)], [on_board([1000] * 3)])
    assert (few.verdict, few.metrics[0].reason) == ("no_baseline", "a board needs 8 samples on each side")


def test_the_rank_test_against_figures_worked_by_formula():
    # U = 0 of 64 pairs, variance 64 * 17 / 12: z = 31.5 / 9.5219.
    assert p_value(range(8), range(8, 16)) == pytest.approx(0.000939, rel=1e-3)
    # U = 3.5 of 9 pairs, with ties of 2 and 3: variance 9 / 12 * (7 - 30 / 30), z = 0.5 / 2.1213.
    assert p_value([1, 2, 2], [1, 2, 3]) == pytest.approx(0.8137, rel=1e-3)
    assert p_value([5] * 8, [5] * 8) == 1
