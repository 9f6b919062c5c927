"""Known-answer files as people have them, and the mistakes in them."""

import json
from dataclasses import replace
from random import Random

import pytest

from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.errors import BadInputError
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_core.workloads.kem.vectors import InvalidInput, KeyCheck, KnownAnswer, read_vectors
from maskbench_core.workloads.known_answers import nist_seed
from maskbench_core.workloads.workload import load_workload

FAMILIES = load_catalogue().families
SEED = bytes(range(48))


def exchange(family):
    return load_workload(FAMILIES[family], 1, {}).exchange(Random(1))


ML_KEM, KYBER = exchange("ml-kem-512"), exchange("kyber512")
CASE = {"dk": ML_KEM.secret_key.hex(), "c": ML_KEM.ciphertext.hex(), "k": ML_KEM.shared_key.hex()}
ROUND_3_CASE = {"sk": KYBER.secret_key.hex(), "ct": KYBER.ciphertext.hex(), "ss": KYBER.shared_key.hex()}
KEYGEN = {"d": ML_KEM.keygen_coins[:32].hex(), "z": ML_KEM.keygen_coins[32:].hex(), "dk": CASE["dk"]}
DECAPSULATION = KnownAnswer("", None, ML_KEM.secret_key, ML_KEM.ciphertext, ML_KEM.shared_key)


def rsp(*cases, header="# ML-KEM-512"):
    records = ({"count": count, **case} for count, case in enumerate(cases))
    return "\n\n".join(
        [header, *("\n".join(f"{key} = {value}" for key, value in each.items()) for each in records)]
    )


def as_bytes(contents):
    text = contents if isinstance(contents, str | bytes) else json.dumps(contents, indent=1)
    return text if isinstance(text, bytes) else text.encode()


def read(contents, family="ml-kem-512"):
    return [replace(each, name="") for each in read_vectors(as_bytes(contents), "kat", FAMILIES[family])]


def refusal(contents, family="ml-kem-512"):
    config = {"bench": {"family": family, "vectors": "kat"}, "files": {"kat": as_bytes(contents)}}
    with pytest.raises(BadInputError) as refused:
        expand(parse_config(config))
    return str(refused.value)


SPELLINGS = {
    "lists by name": {"scheme": "ML-KEM-512", "decaps": [CASE]},
    "a list": [CASE],
    "one case": CASE,
    "cases by name": {"first": CASE},
    "round-3 names": [dict(zip(("sk", "ct", "ss"), CASE.values(), strict=True))],
    "upper case": json.dumps([CASE]).upper(),
    "0x and spaces": [{key: "0x" + bytes.fromhex(value).hex(" ") for key, value in CASE.items()}],
    "curly quotes": json.dumps([CASE]).replace('"', "\u201d"),
    "UTF-16": json.dumps([CASE]).encode("utf-16"),
    "rsp": rsp(CASE),
    "rsp from Windows": b"\xef\xbb\xbf" + rsp(CASE).upper().replace("\n", " \r\n").encode(),
    "rsp with a section": rsp(CASE, header="[ML-KEM-512]"),
    "rsp without count": "\n".join(f"{key}={value}" for key, value in CASE.items()),
    "rsp with wrapped lines": rsp({key: f"{value[:32]}\n  {value[32:]}" for key, value in CASE.items()}),
    "ACVP": [
        {"acvVersion": "1.0"},
        {
            "testGroups": [
                {"parameterSet": "ML-KEM-768", "dk": "00", "tests": [{"tcId": 1, "c": "00", "k": "00"}]},
                {"parameterSet": "ML-KEM-512", "dk": CASE["dk"], "tests": [{"c": CASE["c"], "k": CASE["k"]}]},
            ]
        },
    ],
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_alike(spelling):
    assert read(SPELLINGS[spelling]) == [DECAPSULATION]


def test_other_operations_are_taken_where_their_inputs_are():
    keygen, encaps = read({"keygen": [KEYGEN], "encaps": [CASE | {"m": ML_KEM.encaps_coins.hex()}]})

    assert keygen == KnownAnswer("", secret_key=ML_KEM.secret_key, keygen_coins=ML_KEM.keygen_coins)
    assert encaps == replace(DECAPSULATION, public_key=ML_KEM.public_key, encaps_coins=ML_KEM.encaps_coins)


def test_acvp_key_checks_take_keys_of_any_length():
    group = {"function": "encapsulationKeyCheck", "tests": [{"tcId": 1, "ek": "00FF", "testPassed": False}]}

    assert read({"testGroups": [group]}) == [
        KnownAnswer("", key_check=KeyCheck("public_key", b"\0\xff", False))
    ]


BY_SEED = {"seed": ML_KEM.keygen_coins.hex(), "c": CASE["c"], "K": CASE["k"]}


@pytest.mark.parametrize("case", [BY_SEED, CASE | KEYGEN])
def test_a_seed_stands_for_its_secret_key(case):
    (answer,) = read([{key: value for key, value in case.items() if key != "dk"}])

    assert answer == replace(DECAPSULATION, keygen_coins=ML_KEM.keygen_coins)


@pytest.mark.parametrize(
    ("case", "kind", "value"),
    [
        (CASE | {"c": "00ff"}, "ciphertext", b"\0\xff"),
        (BY_SEED | {"c": "", "K": ""}, "ciphertext", b""),
        (CASE, "secret_key", ML_KEM.secret_key),
        (CASE | {"dk": "01", "c": "00"}, "secret_key", b"\1"),
        ({"ek": "02", "m": "00" * 32, "c": "", "K": ""}, "public_key", b"\2"),
        (BY_SEED | {"seed": SEED.hex()}, "coins", SEED),
        ({"ek": ML_KEM.public_key.hex(), "m": "03"}, "coins", b"\3"),
    ],
    ids=range(7),
)
def test_an_invalid_case_names_the_input_to_refuse(case, kind, value):
    _, answer = read([CASE, case | {"result": "Invalid"}])

    assert replace(answer, why_unchecked=None) == KnownAnswer(
        "", secret_key=ML_KEM.secret_key if kind == "ciphertext" else None, invalid=InvalidInput(kind, value)
    )
    assert bool(answer.why_unchecked) == (kind == "coins")


def test_only_ml_kem_can_refuse_a_key():
    said = refusal([ROUND_3_CASE | {"sk": "00", "result": "invalid"}], "kyber512")

    assert "case[1]: result: only ML-KEM has key checks" in said


def test_the_generator_gives_the_first_seed_of_every_nist_file():
    (first,) = nist_seed.draws(SEED, [48])

    assert first.hex().startswith("061550234d158c5ec95595fe04ef7a25767f2e24cc2bc479")


@pytest.mark.parametrize("requests", [[32, 32, 32], [64, 32]])
def test_a_seed_gives_the_coins_however_they_were_drawn(requests):
    *seeds, message = nist_seed.draws(SEED, requests)
    _, secret_key = load_workload(FAMILIES["ml-kem-512"], 1, {}).scheme.generate(b"".join(seeds))

    (answer,) = read(rsp(CASE | {"seed": SEED.hex(), "dk": secret_key.hex()}))

    assert (answer.keygen_coins, answer.encaps_coins) == (b"".join(seeds), message)


def without(case, key):
    return {name: value for name, value in case.items() if name != key}


MISTAKES = [
    ({"scheme": "Saber", "cases": [CASE]}, "cases[1]: scheme: is for Saber, not for ml-kem-512"),
    (rsp(CASE, header="# Kyber512-90s"), "case at line 3 (count 0): scheme: is for Kyber512-90s, not"),
    ([ROUND_3_CASE], "case[1]: scheme: holds the answer of kyber512, not of ml-kem-512"),
    ([KEYGEN | {"dk": KYBER.secret_key.hex()}], "case[1]: scheme: holds the answer of kyber512"),
    (
        [CASE, CASE | {"tcId": 7, "c": CASE["c"][2:]}],
        "case[2] (tcId 7): c: has 767 bytes, and ml-kem-512 needs 768",
    ),
    (rsp(CASE, CASE | {"k": ""}), "case at line 8 (count 1): k: has 0 bytes"),
    ([CASE | {"k": "0g" + CASE["k"][2:]}], "case[1]: k: is not hex: it has 'g' as digit 2"),
    ([CASE | {"k": CASE["k"][1:]}], "case[1]: k: is not hex: it has an odd number of digits, 63"),
    ([CASE | {"k": 12}], "case[1]: k: must be hex in quotes, not 12"),
    ([without(CASE, "k")], "case[1]: k: is missing"),
    ([without(ROUND_3_CASE, "sk")], "case[1]: sk: is missing"),
    ([CASE, {"comment": "lost"}], "case[2]: sk: is missing"),
    ([CASE, "lost"], "case[2]: must be a case, not 'lost'"),
    ([without(KEYGEN, "z")], "case[1]: z: is missing"),
    ([without(KEYGEN, "dk") | {"tcId": 3}], "dk: is missing; of ACVP's files, use internalProjection.json"),
    ([CASE | {"ss": "00" * 32}], "case[1]: ss and k: name the same value, and differ"),
    ([CASE | {"seed": "00"}], "case[1]: seed: has 1 bytes, and NIST's generator needs 48"),
    (rsp(CASE) + "\nk = 00", "case at line 3 (count 0): k is given twice"),
    ('{"k": "00", "K": "01"}', "K is given twice"),
    ("", "has no cases"),
    ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 641816\n", "is a Git LFS pointer"),
    (
        [{"seed": "00", "result": "invalid"}],
        "has no case that can be checked, since their fault is the length",
    ),
    ([{"c": "00", "result": "invalid"}], "case[1]: dk: is missing"),
    ([CASE | {"c": "00", "result": "valid"}], "case[1]: c: has 1 bytes"),
    ([without(CASE, "dk") | {"seed": SEED.hex()}], "case[1]: dk: is missing"),
    ("# ML-KEM-512\n", "has no cases"),
    ({"scheme": "ML-KEM-512", "cases": []}, "has no cases"),
    ('{"cases": [}', "is not valid JSON: Expecting value at line 1, column 12"),
    ("[" * 100_000, "is not valid JSON"),
    ("dk,c,k\n00,00,00", "line 1: expected `name = hex`"),
    (b"\x7fELF\0\0\x81", "is not a text file"),
]


@pytest.mark.parametrize(("contents", "message"), MISTAKES, ids=[message for _, message in MISTAKES])
def test_a_mistake_is_refused_with_its_case_and_field(contents, message):
    said = refusal(contents)

    assert said.startswith("kat: ")
    assert message in said


def test_a_wrong_answer_is_left_for_the_firmware_to_find():
    config = {"bench": {"family": "ml-kem-512", "vectors": "kat"}}

    assert expand(parse_config(config | {"files": {"kat": as_bytes([CASE | {"k": "00" * 32}])}})).runs


def test_the_command_exits_with_2(maskbench, tmp_path):
    (tmp_path / "kat.rsp").write_text(rsp(CASE))

    finished = maskbench("run", "saber", "--vectors", "kat.rsp")

    assert finished.returncode == 2
    assert "is for ML-KEM-512, not for saber" in " ".join(finished.stderr.split())
