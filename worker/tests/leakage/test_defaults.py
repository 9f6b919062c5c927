"""What the default test sees, what it says that it covered, and when it gives no verdict."""

from pathlib import Path

import numpy as np
import pytest

from maskbench_core.analyses.leakage import cost
from maskbench_core.analyses.leakage.badges import Badge
from maskbench_core.errors import BadInputError

#: At three shares: two of them meet on the load bus, and the third follows `gap` instructions later.
PAIR = "ldr r2, [r0]; ldr r3, [r0, #4]; ldr r4, [r0, #32]; .rept {gap}; nop; .endr; ldr r6, [r0, #8]"


@pytest.fixture(scope="module")
def flawed(run_bench):
    def run(function, shares, **leakage):
        files = {"flaws.c": Path(__file__).with_name("flaws.c").read_text()}
        bench = {"function": function, "sources": "flaws.c", "shares": shares, "secrets": [{"symbol": "x"}]}
        (result,) = run_bench(files, leakage=leakage or True, **bench)
        return result

    return run


@pytest.mark.parametrize(
    ("function", "shares", "label", "partial"),
    [
        ("clear_balanced", 2, "leaks at order 1", False),
        ("stuck_bit", 2, "leaks at order 1", False),
        ("reused", 2, "leaks at order 1", False),
        ("packed", 2, "leaks in one sample's variance", False),
        ("far_pair", 3, "leaks at order 2", False),
        ("triple", 4, "none found (partial test)", True),
        ("sound", 2, "none found to order 1", False),
    ],
)
def test_each_known_flaw_leaks_or_is_said_to_be_out_of_reach(flawed, function, shares, label, partial):
    result = flawed(function, shares)
    badge = Badge.of(result, 1)
    assert (badge.label, result.partial, badge.covers) == (label, partial, result.covers)
    assert badge.probes < shares


def test_a_third_order_test_does_not_claim_triples(flawed):
    result = flawed("triple", 4, test_order=3)
    assert (result.verdict, result.partial, Badge.of(result, 1).order) == ("none_found", True, 2)
    assert result.covers.endswith("it left out triples.")


def test_a_secret_in_the_clear_that_zero_hides_shows_in_the_mean_of_the_drawn_one(flawed):
    assert {leak.order for leak in flawed("clear_balanced", 2, fixed="zero").leakage.leaks} == {2}
    assert {(leak.order, leak.fixed) for leak in flawed("clear_balanced", 2).leakage.leaks} == {(1, "drawn")}


@pytest.mark.parametrize("seed", range(4))
def test_the_drawn_secret_of_one_bit_is_not_zero_again(probe_assembly, seed):
    bench = {"modulus": 2, "seed": seed}
    leaks = [
        probe_assembly("ldrd r2, r3, [r0]", bench, fixed=each).report.leaks for each in ("zero", "drawn")
    ]
    assert [np.sign(leak.t) for (leak,) in leaks] == [-1, 1]


@pytest.mark.parametrize(("modulus", "fixed"), [(None, "zero"), (2, "drawn")])
def test_the_export_has_the_traces_of_the_secret_that_gave_the_largest_t(probe_assembly, modulus, fixed):
    zero, drawn, both = (
        probe_assembly("ldrd r2, r3, [r0]", {"modulus": modulus}, export=True, fixed=each)
        for each in ("zero", "drawn", "both")
    )
    strongest = max(zero, drawn, key=lambda each: each.result.max_t)
    assert (both.exported["fixed"].item().decode(), both.result.max_t) == (fixed, strongest.result.max_t)
    assert np.array_equal(both.exported["traces"], strongest.exported["traces"])


@pytest.mark.parametrize(("gap", "verdict", "window"), [(300, "leak", 313), (500, "none_found", 20)])
def test_all_pairs_of_a_short_call_are_tested_from_three_shares(probe_assembly, gap, verdict, window):
    probed = probe_assembly(PAIR.format(gap=gap), {"shares": 3}, traces=4000)
    assert (probed.verdict, probed.report.test.window, probed.result.partial) == (verdict, window, gap == 500)


def test_second_order_yields_to_the_time_limit_unless_it_was_asked_for(probe_assembly, monkeypatch):
    monkeypatch.setattr(cost, "_PAIR_NS", 1e9)
    probed = probe_assembly(PAIR.format(gap=0), {"shares": 3})
    assert (probed.verdict, probed.report.test.test_order, probed.result.partial) == ("none_found", 1, True)
    assert probed.result.covers.endswith("it left out pairs.")
    with pytest.raises(BadInputError, match="max_seconds is 3,000"):
        probe_assembly(PAIR.format(gap=0), {"shares": 3}, test_order=2)


@pytest.mark.parametrize(
    "body",
    [
        "ldr r2, [r0, #32]",
        "str r4, [r0]; str r4, [r0, #4]; ldrd r2, r3, [r0]",
        "cmp r4, r4; it ne; ldrne r2, [r0]",
    ],
    ids=["another word", "overwritten first", "condition fails"],
)
def test_a_secret_that_is_never_read_gives_no_verdict(probe_assembly, body):
    result = probe_assembly(body).result
    assert (result.status, result.verdict, result.partial, result.covers) == ("ok", None, None, None)
    assert result.error.startswith("the call never read x")


@pytest.mark.parametrize(("term", "verdict"), [("0", None), ("x[1][0]", "leak")])
def test_a_second_secret_that_is_never_read_voids_a_quiet_test_only(probe_c, term, verdict):
    source = f"uint32_t y[NSHARES][3];\nint probed(void) {{ out[0] = x[0][0] ^ {term}; return 0; }}"
    probed = probe_c(source, {"secrets": [{"symbol": "x"}, {"symbol": "y", "words": 3}]})
    assert probed.verdict == verdict
    assert verdict or "never read y" in probed.result.error


def test_an_array_that_is_larger_than_its_secret_gives_no_verdict(probe_c):
    """The shares of four words all land in the first row, so nothing that the call recombines is secret."""
    source = """uint32_t y[NSHARES][8];
        int probed(void) { for (int i = 0; i < 4; i++) out[i] = y[0][2 * i] ^ y[1][2 * i]; return 0; }"""
    short, right = (
        probe_c(source, {"secrets": [{"symbol": "y", "words": words}]}, models="value") for words in (4, 8)
    )
    assert (short.verdict, right.verdict) == (None, "leak")
    assert short.result.error.startswith("y has 64 bytes, and `uint32_t [2][4]` has 32")


def test_a_call_that_reads_two_shares_of_three_gets_a_partial_verdict(probe_assembly):
    result = probe_assembly("ldrd r2, r3, [r0]", {"shares": 3}).result
    assert (result.verdict, result.partial) == ("none_found", True)
    assert result.covers.endswith("it left out x itself, of which no word was read in all its shares.")


def test_a_function_that_sees_no_share_gives_no_verdict(probe_c):
    source = """MB_NOINLINE void count(void) { out[1]++; }
        int probed(void) { count(); out[0] = x[0][0] ^ x[1][0]; return 0; }"""
    result = probe_c(source, within="count").result
    assert (result.verdict, result.error.partition(",")[0]) == (None, "count never works on a share")


@pytest.mark.parametrize("toolchain", ["gcc", "clang"])
def test_a_leak_under_a_plain_label_is_named_by_it(run_bench, toolchain):
    source = """.syntax unified; .thumb; .bss; .balign 4; .global x; x: .space 8
        .text; .global probed; .type probed, %function
        probed: ldr r0, =x; b.w both_shares; .size probed, . - probed; .ltorg
        both_shares: ldrd r2, r3, [r0]; movs r0, #0; bx lr\n"""
    bench = {"function": "probed", "sources": "a.S", "shares": 2, "secrets": [{"symbol": "x"}]}
    for within in (None, "both_shares"):
        (result,) = run_bench({"a.S": source}, toolchain=toolchain, leakage={"within": within}, **bench)
        assert [leak.function for leak in result.leakage.leaks] == ["both_shares"]
        assert result.leakage.leaking == ["both_shares/load"]


def test_the_most_traces_that_are_summed_in_whole_numbers_agree_with_floats(probe_assembly, monkeypatch):
    """Weights of 0 and 32 have the largest fourth powers."""
    extremes = "ldr r2, [r0]; asrs r2, r2, #31; mvns r3, r4"
    traces = cost._MOST_TRACES_IN_WHOLE_NUMBERS
    whole = probe_assembly(extremes, traces=traces, fixed="zero")
    monkeypatch.setattr(cost, "_MOST_TRACES_IN_WHOLE_NUMBERS", 0)
    assert whole.artifacts == probe_assembly(extremes, traces=traces, fixed="zero").artifacts
