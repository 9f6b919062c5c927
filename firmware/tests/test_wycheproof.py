"""Files in Wycheproof's format, through the firmware."""

import json
from pathlib import Path

import pytest


def cases_of(name):
    (group,) = json.loads((Path(__file__).parent / "vectors" / f"{name}.json").read_text())["testGroups"]
    return group["tests"]


(BY_SEED,) = cases_of("seed_decaps")
VALID, SHORT_CIPHERTEXT, WRONG_HASH = cases_of("invalid_decaps")
UNREDUCED = {"ek": "ffff" + VALID["ek"][4:], "m": "00" * 32, "c": "", "K": "", "result": "invalid"}


@pytest.fixture
def run_cases(run_bench):
    def run(*cases, shares=1, catalogue=None):
        contents = json.dumps({"testGroups": [{"parameterSet": "ML-KEM-512", "tests": cases}]})
        bench = {"family": "ml-kem-512", "variants": "bc22", "shares": shares, "vectors": "kat.json"}
        (result,) = run_bench({"kat.json": contents}, catalogue, **bench)
        return result

    return run


def test_valid_cases_pass_and_invalid_ones_are_refused(run_cases):
    long_ciphertext = BY_SEED | {"c": BY_SEED["c"] + "00", "K": "", "result": "invalid"}
    short_seed = BY_SEED | {"seed": "00", "K": "", "result": "invalid"}

    result = run_cases(
        BY_SEED, VALID, SHORT_CIPHERTEXT, WRONG_HASH, UNREDUCED, long_ciphertext, short_seed, shares=2
    )

    assert (result.status, result.error, result.vectors_passed) == ("ok", None, 6)
    assert any("not counted as passed: 1 of the 7 known answers" in note for note in result.notes)


@pytest.mark.parametrize(
    ("case", "error"),
    [
        (BY_SEED | {"K": "00" * 32}, "decapsulation: from byte 0, the shared key is"),
        (BY_SEED | {"ek": "00" + BY_SEED["ek"][2:]}, "key generation: from byte 0, the public key is"),
        (BY_SEED | {"result": "invalid"}, "marked invalid: decapsulation: returned 0, not -1"),
        (VALID | {"result": "invalid"}, "marked invalid: key check: returned 0, not -1"),
        (UNREDUCED | {"ek": VALID["ek"]}, "marked invalid: key check: returned 0, not -1"),
        (VALID | {"ek": UNREDUCED["ek"]}, "key check: returned -1, not 0"),
    ],
    ids=range(6),
)
def test_a_case_that_the_firmware_contradicts_is_wrong_output(case, error, run_cases):
    result = run_cases(case)

    assert result.status == "wrong_output"
    assert error in result.error


@pytest.mark.full
def test_a_length_check_that_lets_long_ciphertexts_through_is_caught(run_cases, plant_fault):
    catalogue = plant_fault("schemes/common/decapsulate_masked.c", "size != MB_", "size < MB_")

    result = run_cases(SHORT_CIPHERTEXT | {"c": VALID["c"] + "00"}, shares=2, catalogue=catalogue)

    assert "marked invalid: decapsulation: returned 0, not -1" in result.error
