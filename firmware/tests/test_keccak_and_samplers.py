"""Masked Keccak and the samplers against figures that are stated apart from their manifests."""

import pytest

from maskbench_core.catalogue.loading import load_catalogue

SCHEMES = load_catalogue().families["binomial"].params["scheme"].choices
#: The Keccak rows of BC22 Table 2 in cycles, which cover eight permutations.
BC22_KECCAK = {2: 4_579_000, 3: 7_225_000, 4: 10_664_000, 8: 32_384_000, 16: 114_108_000}
#: One scheme for each eta.
ETAS = {"kyber768": 2, "kyber512": 3, "firesaber": 3, "saber": 4, "lightsaber": 5}


def test_keccak_is_faster_than_bc22_and_draws_fresh_masks(run_bench, full_sweep):
    shares = list(BC22_KECCAK)[: None if full_sweep else -1]
    for result in run_bench(family="keccak", variants="bitsliced", shares=shares):
        assert 8 * result.cycles < 0.6 * BC22_KECCAK[result.shares]
        assert result.random_bytes == 4 * 1200 * result.shares * (result.shares - 1) // 2


@pytest.mark.parametrize(
    ("operation", "input_bytes", "output_bytes", "permutations"),
    [
        ("sha3-512", 64, 64, 1),
        ("sha3-512", 72, 64, 2),
        ("shake256", 33, 128, 1),
        ("shake256", 33, 192, 2),
        ("shake128", 0, 336, 2),
    ],
)
def test_hashes_permute_no_more_than_they_must(operation, input_bytes, output_bytes, permutations, run_bench):
    params = {"operation": operation, "input_bytes": input_bytes, "output_bytes": output_bytes}
    (result,) = run_bench(family="keccak", variants="bitsliced", shares=2, params=params, exhaustive=True)

    assert (result.error, result.random_bytes) == (None, 4 * 1200 * permutations)


def test_keccak_runs_over_any_and(run_bench):
    results = run_bench(family="keccak", variants="bitsliced", shares=3, bindings={"and": "pini1,isw,dom"})

    assert [(result.status, result.claim) for result in results] == [
        ("ok", "PINI"),
        ("ok", None),
        ("ok", None),
    ]


@pytest.mark.parametrize("variant", ["bc22", "spog19", "kdb22"])
def test_binomial_is_right_for_every_input_of_every_eta(variant, run_bench):
    schemes = [scheme for scheme in ETAS if variant != "kdb22" or "saber" in scheme]
    params = {"scheme": schemes, "batch": 64}

    for result in run_bench(family="binomial", variants=variant, shares=2, params=params, exhaustive=True):
        assert result.status == "ok", (result.params, result.error)


@pytest.mark.parametrize(
    ("scheme", "noise", "eta"), [("kyber512", "error", 2), *((s, "secret", ETAS[s]) for s in ETAS)]
)
def test_binomial_ands_follow_the_formulas(scheme, noise, eta, run_bench):
    """The conversion that is bound draws only modulo q, so the other words are those of the ANDs."""
    conversion = "b2a" if "saber" in scheme else "b2a-modp"
    params = {"scheme": scheme, "noise": noise, "batch": 32}
    results = run_bench(
        family="binomial", variants="bc22,spog19", shares=2, params=params, bindings={conversion: "spog19"}
    )

    ands = {result.variant: (result.random_bytes - result.random_bytes_mod_q) // 4 for result in results}
    assert ands == {"bc22": 2 * eta - eta.bit_count(), "spog19": 2 * eta * ((2 * eta).bit_length() - 1)}


@pytest.mark.parametrize(("family", "ands"), [("binomial", 20), ("uniform", 0)])
def test_kdb22_takes_its_ands_and_one_bcz18_for_each_value(family, ands, run_bench):
    results = run_bench(family=family, variants="kdb22", shares="2-4", params={"batch": 32})

    expected = [4 * (ands * pairs + 32 * bcz18) for pairs, bcz18 in ((1, 2), (3, 7), (6, 18))]
    assert [result.random_bytes for result in results] == expected


def test_a_sampler_refuses_noise_that_a_scheme_does_not_have(run_bench):
    uniform = run_bench(family="uniform", variants="kdb22", shares=2, params={"scheme": SCHEMES})
    binomial = run_bench(
        family="binomial", variants="bc22", shares=2, params={"scheme": "saber,usaber", "noise": "error"}
    )

    for result in uniform:
        assert result.status == ("ok" if result.params["scheme"].startswith("u") else "unsupported")
    assert [result.error for result in binomial] == [
        "Saber samples no errors, since it rounds instead",
        "the secrets of uSaber are not binomial; use uniform",
    ]


@pytest.mark.parametrize(
    ("file", "right", "wrong", "message"),
    [
        ("keccak/bitsliced/../iota.h", "0x8000000080008008", "0x8000000080008009", "of the state is"),
        ("keccak/bitsliced/../keccak.h", "136 | 0x1f", "136 | 0x06", "shake256 of 136 bytes"),
        ("binomial/bc22/full_adders.c", "i = eta;", "i = eta + 1;", "unmasks to"),
        ("uniform/kdb22/uniform.c", " & (MB_Q - 1)", " | MB_Q", "unreduced share"),
    ],
)
def test_a_planted_fault_is_wrong_output(file, right, wrong, message, run_bench, plant_fault):
    family, variant, *_ = file.split("/")
    catalogue = plant_fault(f"gadgets/{file}", right, wrong)

    (result,) = run_bench(catalogue=catalogue, family=family, variants=variant, shares=2)

    assert result.status == "wrong_output"
    assert message in result.error
