"""Exported libraries, compiled with no define and no include folder, and run in the emulator."""

import json
import re
import shlex
import subprocess
from random import Random

import pytest
from elftools.elf.elffile import ELFFile
from kyber_py.ml_kem import ML_KEM_512

from maskbench.commands.library import write_folder
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.catalogue.scaffold import new_variant
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_core.sweeps.library import LibraryOptions
from maskbench_worker.build.toolchain import select_toolchain
from maskbench_worker.failure import RunFailedError
from maskbench_worker.library.check import check_library
from maskbench_worker.library.package import export_library

FAMILIES = load_catalogue().families


@pytest.fixture
def export(tmp_path, require_program):
    def write(options=None, files=None, **bench):
        if bench.setdefault("toolchain", "gcc") == "gcc":
            require_program("arm-none-eabi-gcc")
        sweep = expand(
            parse_config({"bench": {"variants": "tuned", "shares": 2} | bench, "files": files or {}})
        )
        chosen = LibraryOptions(**options or {})
        folder = tmp_path / chosen.prefix
        write_folder(folder, export_library(sweep.runs[0], chosen, sweep.blobs))
        return folder, sweep.runs[0], chosen, sweep.blobs

    return write


def independent_answers():
    d, z, m = (Random(name).randbytes(32) for name in "dzm")
    ek, dk = ML_KEM_512._keygen_internal(d, z)
    k, c = ML_KEM_512._encaps_internal(ek, m)
    case = {"d": d, "z": z, "m": m, "ek": ek, "dk": dk, "c": c, "k": k}
    return json.dumps([{key: value.hex() for key, value in case.items()}]).encode()


def test_a_kem_passes_known_answers(export):
    files = {"answers.json": independent_answers()}
    checked = check_library(*export({"prefix": "acme"}, files, family="ml-kem-512", vectors="answers.json"))
    assert checked.vector_cases == 1
    # 3 measured; 5 decapsulations; 4 key generations and encapsulations each; 6 key checks.
    assert checked.calls >= 22


@pytest.mark.full
def test_with_the_inline_generator_it_costs_what_the_benchmark_does(export, run_bench):
    bench = {"family": "a2b", "variants": "tuned", "shares": 3, "toolchain": "clang", "params": {"batch": 32}}
    (result,) = run_bench(**bench)
    checked = check_library(*export({"masks": "trng"}, **bench))
    assert checked.cycles == pytest.approx(result.cycles, rel=0.01)
    assert 4 * checked.random_words == result.random_bytes


def global_symbols(objects):
    defined, needed = set(), set()
    for path in objects:
        with path.open("rb") as file:
            for symbol in ELFFile(file).get_section_by_name(".symtab").iter_symbols():
                if symbol["st_info"]["bind"] == "STB_GLOBAL":
                    (needed if symbol["st_shndx"] == "SHN_UNDEF" else defined).add(symbol.name)
    return defined, needed - defined


def test_the_readmes_command_builds_it_and_one_hook_is_all_it_needs(export):
    folder, *_ = export({"prefix": "acme"}, family="a2b")
    command = re.search(r"```sh\n(.*?)\n\n", (folder / "README.md").read_text(), re.DOTALL)[1]
    assert not [word for word in shlex.split(command) if word.startswith(("-D", "-I", "-T"))]
    built = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True, check=False)
    assert (built.returncode, built.stderr) == (0, "")
    defined, needed = global_symbols(folder.glob("*.o"))
    assert needed - {"memcpy", "memset", "memcmp"} == {"acme_random_word"}
    assert "acme_a2b" in defined
    assert all(name.startswith("acme_") for name in defined)


@pytest.mark.parametrize("level", ["-O0", "-Os", "-O3"])
def test_the_readmes_commands_have_the_level_that_was_asked_for(export, level):
    folder, *_ = export(family="and", opt=level, toolchain="clang")
    assert re.findall(r" (-O\w)", (folder / "README.md").read_text())[:2] == [level, level]


def test_every_public_header_stands_alone_in_c_and_beside_the_others(export, tmp_path, full_sweep):
    names = list(FAMILIES) if full_sweep else ["and", "keccak", "saber"]
    lines = []
    for index, name in enumerate(names):
        params = {"scheme": "usaber"} if name == "uniform" else {}
        folder, *_ = export({"prefix": f"p{index}"}, family=name, params=params, toolchain="clang")
        function = "mb_decapsulate" if FAMILIES[name].kind == "kem" else FAMILIES[name].symbols[0]
        lines += [f'#include "{next(folder.glob("*.h"))}"']
        lines += [f"void (*use_{index})(void) = (void (*)(void)){function.replace('mb', f'p{index}', 1)};"]
    (tmp_path / "all.c").write_text("\n".join(lines) + "\n")
    flags = ["-ffreestanding", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-c", "all.c"]
    subprocess.run([*select_toolchain("clang").compiler, *flags], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("variant", "name", "right", "wrong", "status"),
    [
        ("tuned", "call_hook.S", "bic r0, r4, #7", "bic r0, r4, #7\n    sub r0, r0, #4", "fault"),
        ("isw", "and*", "#define NSHARES 2", "#define NSHARES 1", "wrong_output"),
    ],
)
def test_the_check_catches_a_planted_fault(export, variant, name, right, wrong, status):
    exported = export(family="and", variants=variant, params={"batch": 4})
    assert check_library(*exported).random_words == 4
    for path in (exported[0] / "src").glob(name):
        path.write_text(path.read_text().replace(right, wrong))
    with pytest.raises(RunFailedError) as caught:
        check_library(*exported)
    assert caught.value.status == status, caught.value.message


@pytest.mark.full
@pytest.mark.parametrize("toolchain", ["gcc", "clang"])
@pytest.mark.parametrize(
    ("family", "variant"),
    [(name, variant) for name, family in FAMILIES.items() for variant in family.variants],
)
def test_every_variant_exports(export, family, variant, toolchain):
    params = {"uniform": {"scheme": "usaber"}}.get(family, {})
    bench = {"family": family, "variants": variant, "shares": 3, "params": params, "toolchain": toolchain}
    if reason := expand(parse_config({"bench": bench})).runs[0].unsupported:
        pytest.skip(reason)
    assert check_library(*export(**bench)).calls > 3


def test_a_variant_with_named_sections_and_a_constructor_passes_its_check(export):
    files = {f"v/{path}": text for path, text in new_variant("v", load_catalogue(), "and", "isw").items()}
    files["v/extra.c"] = """
        __attribute__((section(".ccmram"))) volatile int seven = 7;
        __attribute__((section(".RamFunc"), noinline)) int check(void) { return seven != 7; }
        __attribute__((constructor)) static void start(void) { while (check()); }"""
    contents = {name: text.encode() for name, text in files.items()}
    bench = {"family": "and", "variants": "v", "variant_folders": "v", "profile": "stm32f407"}
    assert check_library(*export(None, contents, **bench, toolchain="clang")).calls > 3
