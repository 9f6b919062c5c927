"""Leakage tests of the user's own ELF: its layout of shares, its set-up, and what it declares public."""

import pytest

from maskbench_core.errors import BadInputError

PRELUDE = """typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32;
typedef unsigned long long u64;
#define RANDOM (*(volatile u32 *)0x50060808)
#define APART __attribute__((noinline))
volatile u32 out, other;
"""


@pytest.fixture
def leak(run_bench, link_elf):
    def run(source, secret, leakage=None, **bench):
        files = {"a.elf": link_elf(PRELUDE + source, "a.c")}
        test = {"traces": 400, "models": "value"} | (leakage or {})
        keys = {"elf": "a.elf", "call": "f", "shares": 2, "secrets": [{"symbol": "x"} | secret]}
        (result,) = run_bench(files, leakage=test, **keys | bench)
        return result

    return run


#: The variable, its declaration to maskbench, and an expression that gives the secret's last word.
LAYOUTS = {
    "bytes": ("u8 x[2][5]", {"bits": 8, "words": 5}, "x[0][4] ^ x[1][4]"),
    "interleaved": ("u8 x[5][2]", {"bits": 8, "words": 5, "interleaved": True}, "x[4][0] ^ x[4][1]"),
    "halfwords modulo q": (
        "u16 x[2][3]",
        {"bits": 16, "words": 3, "masking": "arithmetic", "modulus": 3329},
        "x[0][2] + x[1][2] - 3329 * (x[0][2] + x[1][2] >= 3329)",
    ),
    "arithmetic bytes": ("u8 x[2]", {"bits": 8, "masking": "arithmetic"}, "(u8)(x[0] + x[1])"),
    "rotated": ("u32 x[2]", {"rotate": 5}, "x[0] ^ (x[1] << 5 | x[1] >> 27)"),
    "rotated lanes": ("u64 x[2]", {"bits": 64, "rotate": 7}, "(x[0] ^ (x[1] << 7 | x[1] >> 57)) >> 32"),
    "in a structure": (
        "struct { u32 tag; struct { u16 at[2], pad[3]; } share[2]; } x",
        {"bits": 16, "words": 2, "offset": 4, "share_stride": 10},
        "x.share[0].at[1] ^ x.share[1].at[1]",
    ),
    "spaced": ("u32 x[2][3][2]", {"words": 3, "word_stride": 8}, "x[0][2][0] ^ x[1][2][0]"),
    "a symbol each": ("u32 x[2], y[2]", {"symbol": ["x", "y"], "words": 2}, "x[1] ^ y[1]"),
}


@pytest.mark.parametrize(("variable", "secret", "unmasked"), LAYOUTS.values(), ids=LAYOUTS)
def test_shares_lie_where_the_layout_says(leak, variable, secret, unmasked):
    source = f"volatile {variable}; u32 f(void) {{ return out = {unmasked}; }}"

    result = leak(source, secret, {"fixed": "zero", "classes": "fixed-fixed"})

    # Only the very secret is the same in all traces of each class.
    assert (result.verdict, result.max_t) == ("leak", 1_000_000)


def test_shares_that_stay_apart_are_quiet_and_the_return_value_is_not_judged(leak):
    source = "volatile u8 x[2][4]; int f(void) { out = x[0][1]; other = x[1][1]; return 7; }"
    result = leak(source, {"bits": 8, "words": 4})
    assert (result.verdict, result.returned, result.leakage.read_in_part) == ("none_found", 7, [])


@pytest.mark.parametrize(
    ("variable", "secret", "remedy"),
    [
        ("u32 x[4][2]", {"words": 4}, "set `interleaved = true`"),
        ("u32 x[2][4]", {"words": 4, "interleaved": True}, "leave out `interleaved`"),
        ("u8 x[16][2]", {"words": 4, "interleaved": True}, "set `bits = 8`"),
        ("u32 x[2][4]", {"words": 2}, "correct `words`"),
    ],
)
def test_a_layout_that_the_image_contradicts_gives_no_verdict(leak, variable, secret, remedy):
    result = leak(f"volatile {variable}; void f(void) {{ out = x[0][0]; }}", secret)
    assert (result.status, result.verdict) == ("ok", None)
    assert remedy in result.error


def test_a_wrong_layout_that_no_debug_information_shows_gives_no_verdict_either(leak):
    source = "volatile struct { u8 at[4][2]; } x; void f(void) { out = x.at[3][0] ^ x.at[3][1]; }"
    result = leak(source, {"bits": 8, "words": 4})
    assert (result.verdict, "check the layout" in result.error) == (None, True)


@pytest.mark.parametrize(
    ("variable", "secret", "message"),
    [
        ("u32 x[2]", {"words": 2}, "x has 8 bytes, and its shares need 16, as `uint32_t [2][2]`; correct"),
        ("const u32 x[2] = {1}", {}, "x is not in the RAM"),
        ("u32 xs[2]", {}, "unknown variable 'x'; did you mean 'xs'?"),
        ("u32 x[4]", {"words": 2, "share_stride": 4}, "the shares of x overlap"),
        ("u32 x, y, z", {"symbol": "x,y,z"}, "are 3 symbols, for 2 shares"),
        ("u32 x", {"symbol": "f"}, "has 'f' as code, not as a variable"),
    ],
)
def test_a_secret_that_does_not_fit_says_how_to_mend_it(leak, variable, secret, message):
    result = leak(f"{variable}; void f(void) {{}}", secret)
    assert (result.status, result.cycles) == ("build_failed", None)
    assert message in result.error


SET_UP = """u32 x; volatile u32 shares[2];
void deal(void) { volatile u32 copy = x; u32 mask = RANDOM; shares[0] = copy ^ mask; shares[1] = mask; }
void f(void) { volatile u32 spill[2]; spill[0] = spill[1] = 0; out = %s; }
"""


@pytest.mark.parametrize(
    ("work", "verdict"), [("shares[0]", "none_found"), ("shares[0] ^ shares[1]", "leak")]
)
def test_a_set_up_function_is_neither_traced_nor_timed_and_its_stack_is_not_blamed(leak, work, verdict):
    result = leak(SET_UP % work, {"masking": "plain"}, {"models": "value,memory"}, setup="deal")
    assert (result.verdict, result.random_bytes) == (verdict, 0)
    assert all(each.startswith("f/") for each in result.leakage.leaking)


def test_a_set_up_function_serves_a_function_of_sources_too(run_bench):
    source = PRELUDE + (SET_UP % "0; return (shares[0] ^ shares[1]) != x || !x").replace("void f", "int f")
    secrets = [{"symbol": "x", "masking": "plain"}]
    bench = {"function": "f", "sources": "a.c", "shares": 2, "secrets": secrets, "toolchain": "clang"}
    assert [run_bench({"a.c": source}, **bench, setup=each)[0].status for each in ("deal", None)] == [
        "ok",
        "wrong_output",
    ]


def test_arguments_are_numbers_and_addresses(leak):
    source = "u32 x[2]; int f(volatile u32 *p, int a, int b) { out = p[0] ^ p[a]; return b; }"
    results = [leak(source, {}, arguments=["x", index, -3]) for index in (0, 1)]
    assert [(each.verdict, each.returned) for each in results] == [("none_found", -3), ("leak", -3)]


UNMASKING = """volatile u32 x[2][2], text; volatile u8 table[4];
APART u32 unmask(void) { return x[0][0] ^ x[1][0]; }
void f(void) { u32 plain = %s; text = plain; out = table[plain & 3] + (plain >> 3); other = x[0][1]; %s }
"""
ALL_MODELS = {"models": "all"}


@pytest.mark.parametrize(("unmasking", "public"), [("unmask()", "unmask"), ("x[0][0] ^ x[1][0]", "text")])
def test_what_is_declared_public_is_no_leak_and_hides_no_other(leak, unmasking, public):
    def tested(flaw, **options):
        return leak(UNMASKING % (unmasking, flaw), {"words": 2}, ALL_MODELS | options)

    quiet = tested("", public=public)
    assert (tested("").verdict, quiet.verdict, quiet.partial) == ("leak", "none_found", True)
    assert f"what was declared public ({public})" in quiet.covers
    assert tested("out = x[0][1] ^ x[1][1];", public=public).verdict == "leak"
    assert tested("out = (x[0][1] ^ x[1][1]) + plain;", public=public).verdict == "leak"


def test_a_share_stays_a_share_through_a_public_function(leak):
    source = """volatile u32 x[2]; APART u32 get(int i) { return x[i]; }
    void f(void) { out = get(0) ^ get(1); }"""
    assert leak(source, {}, {"public": "get"}).verdict == "leak"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"public": "f"}, "names the very function that is tested"),
        ({"public": "unmsk"}, "did you mean 'unmask'"),
        ({"public": "text", "classes": "fixed-fixed"}, "only with the classes fixed-random"),
    ],
)
def test_what_cannot_be_public_is_refused(leak, options, message):
    with pytest.raises(BadInputError, match=message):
        leak(UNMASKING % ("unmask()", ""), {"words": 2}, options)


def test_a_generator_in_software_is_pointed_out_and_can_be_seeded(leak):
    source = """volatile u32 x[2]; u32 state = 1;
    void f(void) { state = state * 1664525 + 1013904223; u32 masked = x[0] ^ state;
        __asm__("" : "+r"(masked)); out = masked ^ x[1]; }"""

    unseeded, seeded, control = (
        leak(source, {}, **keys) for keys in ({}, {"masks": "state"}, {"masks": "state", "rng": "zero"})
    )

    assert (unseeded.verdict, seeded.verdict, control.verdict) == ("leak", "none_found", "leak")
    assert "state starts from the same value in every trace" in unseeded.notes[-1]
    assert not leak(source.replace("^ state", ""), {}).notes


def test_triggers_counters_and_interrupt_masks_do_not_stop_a_test(leak):
    source = """volatile u32 x[2], took;
    #define AT(address) (*(volatile u32 *)(address))
    void f(void) { u32 saved, start = AT(0xE0001004);
        __asm__ volatile("mrs %0, primask; cpsid i" : "=r"(saved));
        AT(0x48000014) |= 1; out = x[0]; AT(0x48000018) = 1 << 16; other = x[1];
        __asm__ volatile("msr primask, %0" : : "r"(saved));
        took = AT(0xE0001004) - start; other = AT(0x1FFF7590) + AT(0x48000010); }"""
    assert leak(source, {}).verdict == "none_found"
