import pytest

from maskbench_core.chips.boards import probe_choices
from maskbench_core.chips.profiles import load_profile, parse_profile
from maskbench_core.errors import BadInputError
from maskbench_core.records.metrics import Modelled
from maskbench_core.records.results import BoardFacts, Result
from maskbench_core.sweeps.calibration import calibration_config, calibration_of, rules
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_core.verdicts.measurements import measured_runs
from maskbench_core.verdicts.rules import compare_runs


def modelled(cycles=1000, random_bytes=0):
    return Modelled(
        model_version="1",
        cycles=cycles,
        instructions=1,
        rng_wait_cycles=0,
        random_bytes=random_bytes,
        stack_bytes=0,
    )


def test_probes_come_from_the_option_or_else_the_environment(monkeypatch):
    monkeypatch.setenv("MASKBENCH_PROBES", " 066F , remote:rack:5555 = STM32F415 ,")
    assert [(each.probe, each.profile and each.profile.name) for each in probe_choices(None)] == [
        ("066F", None),
        ("remote:rack:5555", "stm32f415"),
    ]
    assert [each.probe for each in probe_choices(["a"])] == ["a"]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (["a", "A"], "given twice"),
        (["=stm32f407"], "expected ID"),
        (["a=stm32f40"], "did you mean"),
        ([" "], "empty"),
    ],
)
def test_a_bad_probe_is_refused(typed, cause):
    with pytest.raises(BadInputError, match=f"--probe: .*{cause}"):
        probe_choices(typed)


def test_how_a_chip_is_reached_changes_no_number():
    text = b'name = "p"\nextends = "stm32f407"\n[Board]\nPyOCD-Target = "STM32F429xI"\ndevice_id = "0x419"'
    profile = parse_profile(text, "p.toml")
    assert (profile.board.pyocd_target, profile.board.device_id) == ("stm32f429xi", 0x419)
    assert profile.digest() == load_profile("stm32f407").digest()


def test_repeats_belong_to_boards_alone():
    bench = {"family": "and", "variants": "isw", "shares": 2, "target": "emulator,board", "repeats": 20}
    assert [spec.repeats for spec in expand(parse_config({"bench": bench})).runs] == [None, 20]


@pytest.mark.parametrize(("head_modelled", "verdict"), [(1000, "unchanged"), (996, "randomness_drop")])
def test_a_boards_random_bytes_are_judged_by_the_emulators_count(head_modelled, verdict):
    (spec,) = expand(
        parse_config({"bench": {"family": "and", "variants": "isw", "shares": 2, "target": "board"}})
    ).runs

    def side(drawn, counted):
        fields = {
            "cycles": 9,
            "cycle_samples": [9] * 9,
            "random_bytes": drawn,
            "modelled": modelled(9, counted),
        }
        return measured_runs([(spec, Result.of(spec, "ok", provenance="measured", **fields), 1)])

    (case,) = compare_runs(side(1008, 1000), side(1000, head_modelled))
    assert case.verdict == verdict


def test_a_rules_cycles_are_those_of_one_sequence_without_the_loop():
    config = calibration_config(load_profile("stm32l4r5"))
    baseline, rule, failed, *_ = specs = expand(config).runs
    assert len(specs) == 1 + len(rules()) + 6
    results = [
        Result.of(baseline, "ok", cycles=1300, modelled=modelled(1200)),
        Result.of(rule, "ok", cycles=1300 + 512 * 4, modelled=modelled(1200 + 512 * 5)),
        Result.of(failed, "lost", error="unplugged"),
    ]
    report = calibration_of(1, config.name, list(zip(results, (1, 2, 3), strict=True)))
    assert [(row.modelled, row.board, row.error, row.failure) for row in report.rows] == [
        (5, 4, 0.25, None),
        (None, None, None, "unplugged"),
    ]
    assert report.mean_error == {"rule": 0.25}
    assert report.summaries == {
        "rule": "Mean absolute error 25.00%, worst 25.00%, over 1 of 2 rules.",
        "gadget": "No gadget has been timed, so the model's error is unknown.",
    }
    with pytest.raises(BadInputError, match="not a calibration"):
        calibration_of(1, "A2B", [])


def test_the_rows_of_two_boards_are_never_subtracted_or_averaged():
    config = calibration_config(load_profile("stm32l4r5"))
    results = [
        (Result.of(spec, "ok", cycles=cycles, modelled=modelled(cycles), board=board_behind(probe)), 1)
        for spec, cycles, probe in zip(expand(config).runs, (100, 612, 612), "aab", strict=False)
    ]
    report = calibration_of(1, config.name, results)
    assert [(row.probe, row.board) for row in report.rows] == [("a", 1), ("b", None)]
    assert (report.mean_error, report.summaries["rule"][:14]) == ({}, "Several boards")


def board_behind(probe):
    return BoardFacts(probe=probe, description="ST-Link", chip="STM32L4R5", virtual=False, overhead_cycles=9)
