"""The run page's command, given to the real CLI, asks for the very same run."""

import json
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from random import Random

import pytest

from backend.tests.support import FINGERPRINT, drain, outcome, serving, worker
from maskbench_backend.services.context import Service
from maskbench_backend.settings import Settings
from maskbench_backend.store.database import Database
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.records.results import BoardFacts
from maskbench_core.resources import firmware_dir
from maskbench_core.sweeps.attaching import attach_files
from maskbench_core.sweeps.config import parse_config
from maskbench_core.workloads.workload import load_workload

BOOTS = '.section .vectors, "a"; .word 0x20001000, f; .text; .globl f; .thumb_func; f: bx lr'
ODD_NAME = "-it's $(mine).elf"
FILES = {
    "chip.toml": 'extends = "stm32f407"\nname = "slow"\nperipheral_wait = 5\n',
    "src/f.c": "int f(void) { return 0; }\n",
    "include/f.h": "",
    "my and/variant.toml": 'family = "and"\n',
    "my and/and.c": "",
}
A2B = {"family": "a2b", "variants": "bc22-bitsliced", "shares": 3, "params": {"bits": 8}}
KEM = {"family": "ml-kem-768", "variants": "tuned", "shares": 2}
RTL = A2B | {"target": "rtl"}
FUNCTION = {"function": "f", "sources": "src/*.c", "includes": "include", "shares": 2}
SECRET = {"symbol": "x", "masking": "arithmetic", "words": 2, "modulus": 3329}
TEST = {"traces": 500, "test_order": 2, "models": "value,store", "window": 0, "noise": 0.5, "fixed": "zero"}
KINDS = {
    "gadget": (A2B, "run a2b"),
    "environment": (
        A2B
        | {
            "rng": 40,
            "seed": 0,
            "opt": "Os",
            "flags": "-fno-inline",
            "max_cycles": 10**7,
            "profile": "chip.toml",
        },
        "run a2b",
    ),
    "bindings": (
        {"family": "saber", "variants": "bc22", "shares": 2, "bindings": {"keccak.and": "isw"}},
        "run saber",
    ),
    "bindings_when": ({"family": "saber", "variants": "bc22-baseline", "shares": 8}, "run saber"),
    "own variant": (A2B | {"variant_folders": "my and", "bindings": {"and": "my-and"}}, "run a2b"),
    "vectors": (KEM | {"vectors": "src/vectors.json"}, "run ml-kem-768"),
    "vectors and leakage": (KEM | {"vectors": "vectors.json", "leakage": {"traces": 200}}, "run run.toml"),
    "firmware tree": (A2B | {"firmware": "firmware"}, "run run.toml"),
    "default leakage": (A2B | {"leakage": True}, "leak a2b"),
    "leakage": (
        A2B | {"leakage": TEST | {"within": "mb_a2b", "classes": "fixed-fixed", "max_seconds": 900}},
        "leak a2b",
    ),
    "exported traces": (A2B | {"leakage": {"traces": 200, "export": True}}, "leak a2b"),
    "circuit": (RTL | {"synthesis": False, "rng": "zero"}, "run a2b"),
    "circuit's leakage": (RTL | {"leakage": True, "seed": 2}, "leak a2b"),
    "circuit's probes": (RTL | {"leakage": {"models": "glitch", "without_register": "reg_*"}}, "leak a2b"),
    "board": (A2B | {"target": "board", "profile": "stm32f407", "repeats": 3}, "run a2b"),
    "function": (
        FUNCTION | {"defines": {"TEXT": '"a b"'}, "secrets": [SECRET], "leakage": TEST},
        "run run.toml",
    ),
    "function on a board": (FUNCTION | {"target": "board", "profile": "stm32f407"}, "run run.toml"),
    "elf": ({"elf": ODD_NAME, "call": "f", "rng": "free", "seed": 2, "max_cycles": 999}, f"elf ./{ODD_NAME}"),
    "booted elf": ({"elf": ODD_NAME, "profile": "chip.toml"}, f"elf ./{ODD_NAME}"),
}
EVERYTHING = {"targets": ["emulator", "board", "rtl"], "boards": ["stm32f407"], "synthesiser": "Yosys 1"}


def ran(spec):
    board = BoardFacts(probe="0671FF", description="", chip="", virtual=False)
    return outcome(spec, board=board if spec.target == "board" else None)


@pytest.fixture
def service(tmp_path):
    database = Database.open(f"sqlite:///{tmp_path}/server.db")
    yield Service(database, Settings(), lambda: FINGERPRINT, annotate=None)
    database.close()


@pytest.mark.parametrize(
    "kind", [pytest.param(each, marks=[pytest.mark.full] * (at % 2 == 0)) for at, each in enumerate(KINDS)]
)
@pytest.mark.one_in(2)
def test_the_command_asks_for_the_same_spec(kind, service, maskbench, link_elf, tmp_path):
    bench, start = KINDS[kind]
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    if "firmware" in bench:
        shutil.copytree(firmware_dir(), tmp_path / "firmware")
    if "vectors" in bench:
        known = load_workload(load_catalogue().family(KEM["family"]), 1, {}).exchange(Random(1))
        case = {"dk": known.secret_key.hex(), "c": known.ciphertext.hex(), "k": known.shared_key.hex()}
        (tmp_path / bench["vectors"]).write_text(json.dumps(case))
    if "elf" in bench:
        (tmp_path / ODD_NAME).write_bytes(link_elf(BOOTS))
    config = attach_files(parse_config({"bench": bench}), tmp_path)
    by = worker(**EVERYTHING)

    with serving(service) as api, ThreadPoolExecutor() as background:
        api.post("jobs", json=config.model_dump(mode="json")).raise_for_status()
        (first,) = drain(service, ran, by)
        reproduction = api.get("runs/1/reproduction").json()
        for name, text in reproduction["files"].items():
            (tmp_path / name).write_text(text)
        program, *words = shlex.split(reproduction["command"])
        assert (program, " ".join(words[:2])) == ("maskbench", start)

        if first.spec.target == "board":
            assert words[-2:] == ["--probe", "0671FF"]
            assert len(json.loads(maskbench(*words, "--dry-run", "--json").stdout)) == 1
            del words[-2:]  # A server's workers have their own.
        # A dry run prints only a spec's axes, and a server gets all of it.
        command = background.submit(maskbench, *words, "--server", api.base_url.copy_with(path="/"))
        while not wait([command], timeout=0.05).done:
            drain(service, ran, by)
        newest = api.get("jobs").json()["items"][0]["id"]
        assert newest > 1, command.result().stderr
        (again,) = api.get(f"jobs/{newest}/runs").json()["items"]

    got = None if first.spec.prebuilt or first.spec.target == "rtl" else "clang"
    assert again["spec"] == first.spec.model_dump(mode="json") | {"toolchain": got}
