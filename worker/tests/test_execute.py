"""Planted faults: each gets its status and its cause, and no number."""

import shutil

import pytest

from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.records.metrics import Metrics
from maskbench_core.resources import firmware_dir

both_toolchains = pytest.mark.parametrize("toolchain", ["gcc", "clang"])


@pytest.fixture
def own(run_bench):
    def run(source, name="own.c", **bench):
        bench = {"function": "bench", "sources": name, "shares": 2} | bench
        (result,) = run_bench(files={name: source}, **bench)
        return result

    return run


@pytest.fixture
def planted(tmp_path, run_bench):
    """Runs a2b's bc22-bitsliced from a copy of the firmware in which one text is replaced."""

    def run(path, old, new, **bench):
        firmware = shutil.copytree(firmware_dir(), tmp_path / "firmware")
        source = firmware / path
        assert old in source.read_text()
        source.write_text(source.read_text().replace(old, new))
        bench = {"family": "a2b", "variants": "bc22-bitsliced", "shares": 2} | bench
        (result,) = run_bench(catalogue=load_catalogue(firmware), **bench)
        return result

    return run


def assert_failed(result, status, *causes):
    assert result.status == status, result.error
    assert all(cause in result.error for cause in causes), result.error
    assert all(getattr(result, name) is None for name in Metrics.model_fields)


ADDER = "gadgets/add/bc22-bitsliced/full_adders.c"
ADAPTER = "gadgets/a2b/values_from_slices.c"
UNSLICE = "mb_unslice(MB_AT(z, first), slices, values, bits, NSHARES);"


def test_a_wrong_gadget(planted):
    assert_failed(planted(ADDER, "x_share ^ carry", "x_share"), "wrong_output", "random inputs", "unmasks to")


def test_a_gadget_that_is_wrong_only_on_the_longest_carry_chain(planted):
    damage = "if (x[2 * first] == UINT32_MAX && x[2 * first + 1] == 1) z[2 * first] ^= 1;"
    result = planted(ADAPTER, UNSLICE, UNSLICE + damage, params={"bits": 32, "batch": 1})

    assert_failed(result, "wrong_output", "edge inputs", "not 0x0")


def test_a_gadget_that_writes_nothing(planted):
    assert_failed(planted(ADAPTER, UNSLICE, "(void)z;"), "wrong_output")


def test_a_share_out_of_range(planted):
    assert_failed(
        planted(ADAPTER, UNSLICE, UNSLICE + "z[0] |= 1 << 20; z[1] |= 1 << 20;"), "wrong_output", "not below"
    )


def test_a_gadget_that_changes_its_input(planted):
    result = planted(ADAPTER, UNSLICE, UNSLICE + "*(uint32_t *)x += 1 << 20;")

    assert_failed(result, "wrong_output", "mb_x was changed")


def test_a_gadget_that_loses_a_register_is_named_even_below_the_top(planted):
    call = "MB_SPECIALISE(and_pairwise, shares, z, x, y);"
    result = planted("gadgets/and/pairwise.h", call, call + '__asm__("add r11, #1");')

    assert_failed(result, "abi_violation", "r11", "mb_and")


def test_own_code_that_reports_failure(own):
    assert_failed(own("int bench(void) { return -3; }"), "wrong_output", "returned -3")


@pytest.mark.parametrize("body", ["for (;;) {}", "for (;;) count++;"])
def test_an_endless_loop(own, body):
    assert_failed(
        own(f"volatile int count; int bench(void) {{ {body} }}", max_cycles=1_000_000), "timeout", "bench"
    )


@both_toolchains
def test_a_wild_store(own, toolchain):
    source = """
        __attribute__((noinline)) void scribble(volatile int *where) {
            *where = 1;
        }
        int *volatile target = (int *)0x30000000;
        int bench(void) { scribble(target); return 0; }
    """
    assert_failed(own(source, toolchain=toolchain), "fault", "scribble", "own.c:3", "0x30000000")


@both_toolchains
def test_a_stack_overflow(own, toolchain):
    source = """
        __attribute__((noinline)) int dive(int depth) { volatile int pad[64]; pad[0] = depth; return depth ? dive(depth - 1) + pad[0] : 0; }
        int bench(void) { return dive(100000); }
    """  # noqa: E501 (one line, since compilers differ on which line owns the prologue)
    assert_failed(own(source, toolchain=toolchain), "fault", "stack", "dive", "own.c:2")


@both_toolchains
@pytest.mark.parametrize(
    ("declaration", "sizes"),
    [
        ("volatile char big[200000];", ("needs 200,", "of sram1", "114,688")),
        ("const char big[2000000] = {1};", ("needs 2,00", "of flash", "1,048,576")),
    ],
)
def test_an_oversized_image(own, toolchain, declaration, sizes):
    source = f"{declaration} volatile int at; int bench(void) {{ return big[at]; }}"

    assert_failed(own(source, toolchain=toolchain, profile="stm32f407"), "does_not_fit", *sizes)


@both_toolchains
def test_a_compiler_error_has_the_users_file_and_line(own, toolchain):
    assert_failed(
        own("int bench(void) {\n return nothing;\n}", toolchain=toolchain), "build_failed", "own.c:2"
    )


@both_toolchains
def test_a_function_that_is_not_there(own, toolchain):
    assert_failed(own("int other(void) { return 0; }", toolchain=toolchain), "build_failed", "'bench'")


def test_own_assembly_that_loses_a_register(own):
    source = '#include "maskbench.inc"\nfunction bench\nmovs r5, #0\nmovs r0, #0\nbx lr\nend_function bench\n'

    assert_failed(own(source, name="own.S"), "abi_violation", "r5")


SECRETS = """
    #include <maskbench.h>
    uint32_t x[NSHARES][2], y[NSHARES][1];
    static int calls;
    int bench(void) {
        uint32_t secret = 0;
        for (int i = 0; i < NSHARES; i++) {
            if (!x[i][0] || !x[i][1] || y[i][0] >= 3329) return 1;
            secret ^= x[i][0] ^ mb_random();
        }
        return calls++ + !secret;
    }
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_own_code_gets_fresh_shares_and_fresh_state(own, encoding):
    secrets = [{"symbol": "x", "words": 2}, {"symbol": "y", "masking": "arithmetic", "modulus": 3329}]

    result = own(SECRETS.encode(encoding), shares=3, secrets=secrets)

    assert (result.status, result.random_bytes, result.static_ram_bytes) == ("ok", 12, 24 + 12 + 4), (
        result.error
    )


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_the_bytes_of_a_string_stay_as_they_were_saved(own, mark):
    assert own(mark + b'int bench(void) { return sizeof "\xe9\xe9" - 3; }').status == "ok"


def test_a_secret_that_is_too_small(own):
    assert_failed(
        own(SECRETS, secrets=[{"symbol": "y", "words": 2}]), "build_failed", "y has 8 bytes", "need 16"
    )


@both_toolchains
@pytest.mark.parametrize("opt", ["O0", "O2", "Oz"])
def test_the_run_time_helpers(own, toolchain, opt):
    source = """
        #include <stdint.h>
        #include <string.h>
        volatile uint64_t big = 0xfedcba9876543210; volatile int64_t negative = -1000000000007;
        volatile int by = 36, small = 4, size = 23;
        char text[40] = "abcdefghijklmnopqrstuvwxyz", copy[40];
        int bench(void) {
            if (big / 1000000007 != 18364758415 || big % 1000000007 != 939755815) return 1;
            if (negative / by != -27777777777 || negative % by != -35) return 2;
            if (big >> by != 0xfedcba9 || big << small != 0xedcba98765432100) return 3;
            if (negative >> by != -15) return 3;
            memset(copy, '-', size + 2); memcpy(copy + 1, text, size); memmove(text + 1, text, small);
            if (memcmp(copy, "-abcdefghijklmnopqrstuvw-", size + 3) || strlen(copy) != 25) return 4;
            return memcmp(text, "aabcdf", 6);
        }
    """

    result = own(source, toolchain=toolchain, opt=opt)

    assert (result.status, result.error) == ("ok", None)


def test_every_rng_model_draws_the_same_words_and_only_timed_ones_wait(run_bench):
    results = run_bench(
        family="a2b", variants="tuned", shares=4, rng="free,trng,zero,prng,200", profile="stm32f407"
    )
    by_rng = {result.rng: result for result in results}

    assert {result.random_bytes for result in results} == {4 * 8 * 15 * 8}
    assert by_rng["free"].rng_wait_cycles == by_rng["prng"].rng_wait_cycles == 0
    assert by_rng["zero"].cycles == by_rng["trng"].cycles
    assert by_rng["200"].cycles > 200 * (8 * 15 * 8 - 1)
    for rng in ("trng", "200"):
        assert by_rng[rng].cycles - by_rng[rng].rng_wait_cycles == by_rng["free"].cycles


@both_toolchains
def test_a_run_is_repeatable_and_records_its_toolchain(run_bench, toolchain):
    first, second = (
        run_bench(family="and", variants="isw", shares=3, toolchain=toolchain)[0] for _ in range(2)
    )

    assert first == second
    assert (first.toolchain, first.provenance) == (toolchain, "modelled")
    assert first.toolchain_version[0].isdigit()
    assert first.cycles > first.instructions > 256


def test_sizes_leave_the_harness_out(run_bench):
    small, large = run_bench(family="a2b", variants="tuned", shares=2, params={"batch": [32, 2048]})

    assert (small.code_bytes, small.stack_bytes) == (large.code_bytes, large.stack_bytes)
    assert small.static_ram_bytes == large.static_ram_bytes == 0
