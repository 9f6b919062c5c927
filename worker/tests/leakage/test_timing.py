"""Alignment, the constant-time check, and what cannot be assessed."""

import pytest

from maskbench_core.errors import BadInputError
from maskbench_worker.analyses.leakage.tracer import Tracer

SECRET, SHARE = "mb_barrier(x[0][0] ^ x[1][0])", "x[0][0]"
#: What each kind of instruction does with a value.
USES = {
    "branch": "if ({} & 64) {{ out[0] = 1; out[1] = 2; out[2] = 3; out[3] = 4; out[4] = 5; }}",
    "address": "(void)out[{} & 255];",
    "division": "out[0] = mb_barrier({}) / mb_barrier(3);",
}
REJECTING = """
MB_INLINE uint32_t draw(void) {
    uint32_t mask;
    do mask = mb_random() & BITS; while (mask >= BOUND);
    return mask;
}
int probed(void) {
    for (int i = 0; i < 8; i++) {
        out[0] = mb_barrier(x[0][0] ^ draw());
    }
    out[1] = LAST;
    return 0;
}
"""


def dependences(probed):
    return [(each.kind, each.depends_on) for each in probed.report.timing]


@pytest.mark.parametrize("kind", USES)
def test_a_dependence_on_the_secret_is_a_leak(probe_c, kind):
    statement = USES[kind].format(SECRET)
    # No model looks at the secret itself, so the verdict is the check's alone.
    probed = probe_c(f"int probed(void) {{\n{statement}\nreturn 0; }}", models="load")
    assert dependences(probed) == [(kind, "secret")]
    assert (probed.verdict, probed.source_of(probed.report.timing[0])) == ("leak", statement)
    assert f"probed/{kind}" in probed.report.leaking


@pytest.mark.parametrize("kind", ["address", "division"])
def test_a_dependence_on_a_share_is_told_apart(probe_c, kind):
    probed = probe_c(f"int probed(void) {{ {USES[kind].format(SHARE)} return 0; }}")
    assert (probed.verdict, dependences(probed)) == ("none_found", [(kind, "share")])


def test_a_conditional_load_takes_time_and_a_conditional_move_does_not(probe_assembly):
    before = "ldrd r2, r3, [r0]; eors r2, r3; lsls r2, #31; it eq;"
    assert dependences(probe_assembly(before + "ldreq r4, [r0, #32]")) == [("condition", "secret")]
    assert dependences(probe_assembly(before + "moveq r4, r5")) == []


@pytest.mark.parametrize("toolchain", [pytest.param("gcc", marks=pytest.mark.full), "clang"])
@pytest.mark.parametrize(
    ("bits", "bound", "rng"), [(4095, 3329, "trng"), (511, 257, "prng"), (8191, 8190, "300")]
)
def test_rejection_sampling_leaves_the_traces_aligned(probe_c, require_program, toolchain, bits, bound, rng):
    """The last bound rejects so rarely that the first batch does not show it."""
    if toolchain == "gcc":
        require_program("arm-none-eabi-gcc")

    def probe(last):
        bench = {"defines": {"BITS": bits, "BOUND": bound, "LAST": last}, "rng": rng, "toolchain": toolchain}
        return probe_c(REJECTING, bench, models="value", traces=4000)

    quiet, leaky = probe("0"), probe(SECRET)
    assert (quiet.verdict, set(dependences(quiet))) == ("none_found", {("branch", "mask")})
    assert {(leak.executions, abs(leak.t) > 200) for leak in leaky.report.leaks} == {(1, True)}


def test_a_branch_on_a_share_is_told_apart_and_never_called_quiet(probe_c):
    source = (
        "int probed(void) {\nfor (uint32_t n = x[0][0] & 7; n; n--) out[0] = out[1] + x[0][0];\nreturn 0; }"
    )
    result = probe_c(source, models="value").result
    assert (result.status, result.verdict, result.traces) == ("ok", None, None)
    assert "cannot be aligned: the branch in probed at probed.c:5" in result.error
    assert "depends on a share" in result.error


def test_work_on_shares_inside_a_rejection_loop_is_never_called_quiet(probe_c):
    loop = "for (uint32_t mask = 0; mask < 3; out[0] = x[0][0] ^ mask) mask = mb_random() & 3;"
    result = probe_c(f"int probed(void) {{ {loop} return 0; }}", models="value").result
    assert result.verdict is None
    assert "depends on fresh masks, and before its ways meet again" in result.error


SELF_CHECKING = """
MB_NOINLINE void gadget(void) { out[0] = x[0][0]; }
MB_NOINLINE void unused(void) { out[2] = 1; }
int probed(void) {
    gadget();
    if (out[9]) unused();
    if (mb_barrier(x[0][0] ^ x[1][0]) & 1) for (int i = 0; i < 9; i++) out[1] = i;
    return out[0] != x[0][0];
}
"""


def test_within_leaves_a_functions_own_check_out(probe_c):
    assert probe_c(SELF_CHECKING).verdict == "leak"
    probed = probe_c(SELF_CHECKING, within="gadget")
    assert (probed.verdict, probed.report.timing) == ("none_found", [])
    assert "unused is never called" in probe_c(SELF_CHECKING, within="unused").result.error
    with pytest.raises(BadInputError, match="unknown function 'gagdet'; did you mean 'gadget'"):
        probe_c(SELF_CHECKING, within="gagdet")


def test_every_traced_output_is_checked(probe_c):
    result = probe_c("int probed(void) { return (mb_random() & 1023) == 77; }", traces=20_000).result
    assert (result.status, result.verdict) == ("wrong_output", None)
    assert result.error == "a traced call: returned 1, not 0"


def test_a_tracer_that_disagrees_with_the_emulator_gives_no_verdict(probe_assembly, monkeypatch):
    write = Tracer.write
    monkeypatch.setattr(Tracer, "write", lambda self, at, rows, taint: write(self, at, rows ^ 1, taint))
    result = probe_assembly("nop").result
    assert result.verdict is None
    assert "a traced and an untraced call left different bytes" in result.error


def test_an_instruction_that_the_tracer_lacks_is_named(probe_assembly):
    result = probe_assembly("vadd.f32 s0, s1, s2").result
    assert result.verdict is None
    assert "the tracer lacks an instruction" in result.error
    assert "in probed at probed.S:12" in result.error


@pytest.mark.parametrize(
    ("leakage", "message"),
    [
        ({"traces": 8_000_000, "max_seconds": 1}, r"would take about \d+ s of processor time"),
        ({"traces": 2_000_000, "export": True}, "the limit for an export is 80 MiB"),
    ],
)
def test_a_test_past_a_limit_is_refused(probe_assembly, leakage, message):
    with pytest.raises(BadInputError, match=message):
        probe_assembly("nop", **leakage)
