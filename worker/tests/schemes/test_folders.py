"""Scheme folders: their layouts, their operations, and the faults that their checks catch."""

import hashlib
import json
from pathlib import Path

import pytest

from benchmarks.folders import scheme_folder
from maskbench_core.errors import BadInputError
from maskbench_core.sweeps.attaching import attach_files, needed_files
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_core.workloads.known_answers.cases import count_checked
from maskbench_core.workloads.signature.vectors import read_vectors
from maskbench_worker.execute import execute
from worker.tests.schemes.layouts import COMMON, below, pqm4, toy, write

WRONG_Z = "((uint8_t *)sk)[1631]++; mb_mask_key(&key, sk); ((uint8_t *)sk)[1631]--;"


@pytest.fixture
def plan(tmp_path):
    def plan(files, folders, **bench):
        config = parse_config({"bench": {"scheme_folders": folders, "toolchain": "clang"} | bench})
        return expand(attach_files(config, write(tmp_path / "checkout", files)))

    return plan


@pytest.fixture
def run(plan):
    def run(files, folders, **bench):
        sweep = plan(files, folders, **bench)
        return [execute(spec, sweep.blobs).result for spec in sweep.runs]

    return run


def edited(files, old, new):
    assert old in files["toy.c"]
    return files | {"toy.c": files["toy.c"].replace(old, new)}


def test_every_scheme_of_a_checkout_runs_with_its_links_namespaces_and_common(run):
    results = run(pqm4(), ["."])

    assert {(each.family, each.variant, each.shares, each.status) for each in results} == {
        ("toy", variant, 1, "ok") for variant in ("m4", "linked", "ref", "clean")
    }
    assert len({each.cycles for each in results}) == 1
    assert results[0].cycles < 5000
    assert not any("supplied" in note for each in results for note in each.notes)


@pytest.mark.parametrize("folder", ["{root}/crypto_kem/toy/m4", "../far/pqm4/crypto_kem/*/m4"])
def test_a_checkout_may_lie_anywhere(plan, tmp_path, folder):
    root = write(tmp_path / "far" / "pqm4", pqm4())
    (spec,) = plan({"unrelated": ""}, [folder.format(root=root)]).runs
    assert (spec.family, spec.variant, len(spec.scheme_code.common_sources)) == ("toy", "m4", 1)


def test_pqclean_alone_uses_its_own_common(run):
    files = below("crypto_kem/toy/clean", toy(namespace="PQCLEAN_TOY_CLEAN_")) | below("common", COMMON)
    (result,) = run(files, ["crypto_kem/*/*"])
    assert (result.status, result.cycles < 5000) == ("ok", True)


@pytest.mark.parametrize("toolchain", ["clang", "gcc"])
def test_a_folder_alone_gets_our_headers_and_each_operation_its_costs(run, require_program, toolchain):
    if toolchain == "gcc":
        require_program("arm-none-eabi-gcc")
    secret_key, nonce = bytes(range(32)), bytes(32)
    both = nonce + hashlib.sha3_256(secret_key).digest()
    ciphertext, shared = nonce + hashlib.shake_128(both).digest(16), hashlib.sha3_256(both).digest()
    answers = json.dumps([{"sk": secret_key.hex(), "ct": ciphertext.hex(), "ss": shared.hex()}])
    files = below("toy/ref", toy(keygen_stack=4000)) | {"kat.json": answers}
    files["toy/ref/randombytes.c"] = '#error "for an operating system"'
    files["toy/ref/compat.c"] = "#include <features.h>\nint compat;"

    (result,) = run(files, ["toy/ref"], toolchain=toolchain, vectors="kat.json")

    keygen, encaps, decaps = result.operations.values()
    assert (list(result.operations), result.vectors_passed) == (["keygen", "encaps", "decaps"], 1)
    assert [each.random_bytes for each in (keygen, encaps, decaps)] == [32, 32, 0]
    assert keygen.stack_bytes > 4000 > decaps.stack_bytes == result.stack_bytes
    assert keygen.cycles < encaps.cycles < decaps.cycles == result.cycles
    assert "fips202.h, randombytes.h: maskbench supplied its own" in result.notes[0]
    assert "stm32l4r5-pqm4" in result.notes[1]


def test_signing_is_the_mean_of_many_where_it_varies(run):
    (result,) = run(below("toy/ref", toy("signature")), ["toy"])

    sign, verify = result.operations["sign"], result.operations["verify"]
    assert (result.status, result.cycles, sign.calls) == ("ok", sign.cycles, 64)
    assert sign.cycles_min < sign.cycles < sign.cycles_max
    assert sign.random_bytes == pytest.approx(3 * 8, rel=0.3)
    assert verify.cycles_max < 1.01 * verify.cycles_min


@pytest.mark.parametrize(
    ("kind", "old", "new", "error"),
    [
        ("kem", "derive(shared, tag,", "public_key[0]++; derive(shared, tag,", "returned 1"),
        ("kem", "return memcmp(", "shared[31]++; return memcmp(", "from byte 31, the shared key is"),
        ("kem", "memcpy(both, nonce, 32)", "memcpy(both, nonce, 32); both[0] = 0", "one bit changed"),
        ("kem", "static void", "#define randombytes(to, n) memset(to, 7, n)\nstatic void", "same shared key"),
        ("signature", "return -(", "return 0 * (", "one bit changed: crypto_sign_open accepts it"),
        ("signature", "shake256_inc_absorb(&state, public_key, 32);", "", "under another key"),
        ("signature", "memcpy(message, whole + 32, *size);", "", "the message is"),
        (
            "signature",
            "secret_key, 32);\n    sha3",
            "secret_key, 32); memset(secret_key, 1, 32); sha3",
            "same public",
        ),
        ("signature", "= size + 32;", "= size + 33;", "the signed message has 92 bytes"),
    ],
)
def test_a_planted_fault_gives_no_number(run, kind, old, new, error):
    files = edited(toy(kind), old, new)

    (result,) = run(below("toy/ref", files), ["toy"])

    assert (result.status, result.cycles, result.operations) == ("wrong_output", None, None)
    assert error in result.error


def test_a_scheme_that_gives_our_known_answers_joins_that_family(run):
    files = scheme_folder("ml-kem-512")
    flawed = files | {"kem.c": files["kem.c"].replace("mb_mask_key(&key, sk);", WRONG_Z)}

    (result,) = run(below("lattice/tuned", files), ["lattice/tuned"])
    (wrong,) = run(below("ml-kem-512/flawed", flawed), ["ml-kem-512"])

    assert (result.error, result.family, result.variant) == (None, "ml-kem-512", "tuned-folder")
    assert (wrong.status, "one step off" in wrong.error) == ("wrong_output", True)


def test_keys_without_coins_and_shares_without_masks_are_pointed_out(run):
    files = edited(toy("signature"), "randombytes(secret_key, 32)", "memset(secret_key, 1, 32)")
    files = edited(files, "whole[8] % 3", "0")
    (result,) = run(below("toy/ref", files), ["toy"], shares=2)
    assert (result.status, result.operations["sign"].masked) == ("ok", False)
    assert ("never calls randombytes" in result.notes[-2], "not masked" in result.notes[-1]) == (True, True)


def test_known_signatures_must_open_and_invalid_ones_must_not(run):
    public_key, nonce, message = bytes(range(32)), bytes(8), b"m" * 300
    signature = nonce + hashlib.shake_256(public_key + nonce + message).digest(24)

    def checked(*cases):
        known = {"pk": public_key.hex(), "message": message.hex(), "signature": signature.hex()}
        (result,) = run(
            below("toy/ref", toy("signature")) | {"kat.json": json.dumps([known | each for each in cases])},
            ["toy"],
            vectors="kat.json",
        )
        return result.status, result.vectors_passed

    assert checked({}, {"message": "00", "testPassed": False}) == ("ok", 2)
    assert checked({"message": "00"}) == checked({"testPassed": False}) == ("wrong_output", None)


@pytest.mark.parametrize("name", ["keygen", "siggen", "sigver"])
def test_nists_files_give_cases_for_their_parameter_set_alone(name):
    if not (path := Path(__file__).parents[4] / "shared" / "vectors" / f"ml-dsa-{name}.json").exists():
        pytest.skip("needs NIST's files beside the checkout")
    for family, sizes in {"ml-dsa-44": (1312, 2560), "ml-dsa-87": (2592, 4896)}.items():
        answers = read_vectors(path.read_bytes(), path.name, family, sizes)
        assert count_checked(answers) > 0
        assert {len(each.public_key or each.secret_key) for each in answers} <= set(sizes)


def test_a_board_gives_every_operation(plan):
    sweep = plan(pqm4(), ["crypto_kem/toy/m4"], target=["emulator", "board"], repeats=1)
    modelled, virtual = (execute(each, sweep.blobs, probe="virtual:stm32l4r5").result for each in sweep.runs)
    assert {name: each.cycles for name, each in virtual.operations.items()} == {
        name: each.cycles for name, each in modelled.operations.items()
    }


def test_under_the_name_of_one_of_ours_it_must_be_that_scheme(run):
    (result,) = run(below("ml-kem-768/fake", toy()), ["ml-kem-768"])
    assert (result.status, result.cycles) == ("wrong_output", None)
    assert "it is not ml-kem-768: its api.h has other sizes" in result.error


def test_the_defines_of_its_makefile_and_of_the_bench_reach_it(run):
    files = below("toy/ref", toy() | {"config.mk": "CFLAGS += -DKEYGEN_STACK=3000 # more\n"})
    (result,) = run(files, ["toy"])
    (overridden,) = run(files, ["toy"], defines={"KEYGEN_STACK": 5000})
    assert [each.keygen_stack_bytes // 1000 for each in (result, overridden)] == [3, 5]


@pytest.mark.parametrize(
    ("files", "folder", "message"),
    [
        ({"toy/ref/toy.c": ""}, "toy", "has no api.h, and neither has a folder below it"),
        ({"toy/ref/api.h": "", "toy/ref/a.c": ""}, "toy", "has no crypto_kem_keypair or crypto_sign_keypair"),
        ({"toy/ref/api.h": toy()["api.h"]}, "toy", "but no .c, .S or .s file"),
        (
            below("toy/ref", toy() | {"b.c": Path("../../mupq/b.c")}),
            "toy",
            "b.c is a link that leads nowhere",
        ),
        (below("toy/ref", toy() | {"fips202.h": Path("gone")}), "toy", "fips202.h is a link that leads"),
        (below("toy/avx2", toy()), "toy/*", "is code for another processor"),
        (below("toy/ref", toy()), "tyo", "matches no folder"),
    ],
)
def test_what_is_no_scheme_is_refused_with_the_reason(plan, files, folder, message):
    with pytest.raises(BadInputError, match=message):
        plan(files, [folder])


@pytest.mark.parametrize("folder", ["crypto_kem/toy/m4", "mupq/crypto_kem/toy/ref"])
def test_a_missing_submodule_is_named(plan, tmp_path, folder):
    (tmp_path / "checkout" / "mupq").mkdir(parents=True)
    with pytest.raises(BadInputError, match=r"mupq.* is empty.*git submodule update --init"):
        plan(below("crypto_kem/toy/m4", toy()), [folder])


def test_a_browser_is_asked_for_the_very_files_that_the_cli_sends(plan, tmp_path):
    on_disk = plan(pqm4(), ["."])
    root = tmp_path / "checkout"
    names = [path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()]
    files, rounds = {}, 0
    while unread := set(
        needed_files(parse_config({"bench": {"scheme_folders": "."}, "files": files}), names)
    ) - set(files):
        files, rounds = files | {name: (root / name).read_bytes() for name in unread}, rounds + 1

    assert set(files) == {name for spec in on_disk.runs for name in spec.files}
    assert rounds <= 5
