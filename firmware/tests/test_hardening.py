"""Hardened variants are quiet under every leakage model, and stop being so when a wash is taken out.

`make test` runs a sample with few traces. `make test-full` runs the campaigns of docs/hardening.md.
"""

import pytest

from maskbench_core.catalogue import load_catalogue

FAMILIES = load_catalogue().families
GADGETS = [name for name, family in FAMILIES.items() if family.kind == "gadget"]
HARDENED = ("tuned", "bc22-hardened")
full = pytest.mark.full


@pytest.fixture
def leak_test(run_bench):
    def run(family, variant, shares, traces, order=1, params=(), **bench):
        batch = {"batch": 32} if "batch" in FAMILIES[family].params else {}
        leakage = {"traces": traces, "test_order": order}
        (result,) = run_bench(
            family=family,
            variants=variant,
            shares=shares,
            params=batch | dict(params),
            leakage=leakage,
            **bench,
        )
        assert (result.status, result.error) == ("ok", None)
        return result

    return run


def assert_quiet(result):
    assert result.hardened
    assert (result.verdict, result.leakage.leaking) == ("none_found", [])


def test_every_family_has_both_hardened_variants():
    assert all(family.variants[name].hardened for family in FAMILIES.values() for name in HARDENED)


def gadget_campaigns():
    for family in GADGETS:
        yield pytest.param(family, "tuned", "gcc", 100_000, marks=full)
        yield pytest.param(family, "tuned", "clang", 10_000, marks=full)
        yield pytest.param(family, "bc22-hardened", "gcc", 10_000, marks=full)
        yield pytest.param(family, "bc22-hardened", "clang", 10_000, marks=full)
    yield from (("a2b", "tuned", "gcc", 2000), ("b2a-modp", "bc22-hardened", "clang", 2000))


@pytest.mark.parametrize(("family", "variant", "toolchain", "traces"), list(gadget_campaigns()))
def test_gadgets_are_quiet_at_two_shares(leak_test, family, variant, toolchain, traces):
    assert_quiet(leak_test(family, variant, 2, traces, toolchain=toolchain))


@pytest.mark.parametrize("family", [pytest.param(name, marks=[full] * (name != "and")) for name in GADGETS])
def test_tuned_gadgets_are_quiet_at_second_order_with_three_shares(leak_test, family):
    traces = 2000 if family in ("keccak", "compare") else 10_000

    assert_quiet(leak_test(family, "tuned", 3, traces, order=2))


@pytest.mark.parametrize("shares", [4, 5])
def test_the_kernels_that_keep_shares_in_their_frame_are_quiet(leak_test, shares):
    assert_quiet(leak_test("add", "tuned", shares, 2000, order=2, params={"bits": 3}))


def test_a_called_generator_saves_no_two_shares_back_to_back(leak_test):
    assert_quiet(leak_test("a2b", "tuned", 2, 2000, rng="prng"))


@pytest.mark.parametrize(
    ("family", "right", "wrong", "model"),
    [
        ("a2b", "    .if \\loads && \\set\n    wash_load_bus\n", "    .if \\loads && \\set\n", "load"),
        ("a2b", "    str rng, [sp, #SINK]\n", "", "store"),
        ("and", "    eor \\c, term, \\c\n    wash term\n", "    eor \\c, term, \\c\n", "operand"),
    ],
    ids=["load bus", "store bus", "ALU"],
)
def test_a_missing_wash_leaks_at_two_shares(leak_test, plant_fault, family, right, wrong, model):
    result = leak_test(family, "tuned", 2, 2000, catalogue=plant_fault("lib/pini.inc", right, wrong))

    assert model in {leak.model for leak in result.leakage.leaks}


def test_a_transition_between_two_of_three_shares_leaks_at_second_order(leak_test, plant_fault):
    catalogue = plant_fault("lib/pini.inc", "    str rng, [sp, #SINK]\n", "")

    result = leak_test("a2b", "tuned", 3, 10_000, order=2, params={"bits": 4}, catalogue=catalogue)

    assert result.verdict == "leak"
    assert {leak.order for leak in result.leakage.leaks} == {2}


@pytest.mark.parametrize(
    ("family", "variant", "toolchain", "traces"),
    [
        ("ml-kem-768", "tuned", "gcc", 256),
        *(
            pytest.param(family, variant, toolchain, traces, marks=full)
            for family in ("ml-kem-768", "saber")
            for variant in HARDENED
            for toolchain, traces in (("gcc", 5000), ("clang", 1000))
        ),
        *(pytest.param(family, "tuned", "gcc", 1000, marks=full) for family in ("kyber512", "usaber")),
    ],
)
def test_a_whole_decapsulation_is_quiet(leak_test, family, variant, toolchain, traces):
    assert_quiet(leak_test(family, variant, 2, traces, toolchain=toolchain))


@full
@pytest.mark.parametrize(
    ("file", "after", "recombined"),
    [
        (
            "schemes/common/decapsulate_masked.c",
            "    mb_pke_decrypt(message, key, ciphertext);\n",
            (16, "message[i] ^ message[i + 1]"),
        ),
        (
            "schemes/kyber/masked.c",
            "            stage_secret_generation(values, &stream, MB_ETA2);\n",
            ("64 * !row", "kyber_reduce(values[i] + values[i + 1])"),
        ),
    ],
    ids=["message", "noise"],
)
def test_a_decapsulation_that_recombines_is_caught(leak_test, plant_fault, file, after, recombined):
    planted = 'for (int i = 0; i < {}; i += 2) __asm__ volatile("" :: "r"({}));'.format(*recombined)
    catalogue = plant_fault(file, after, f"{after}{planted} mb_wash();\n")

    result = leak_test("ml-kem-768", "bc22-hardened", 2, 256, catalogue=catalogue)

    assert any(leak.model == "value" for leak in result.leakage.leaks)
