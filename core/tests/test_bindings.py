import shutil

import pytest

from maskbench_core.catalogue.bindings import resolve
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.errors import BadInputError
from maskbench_core.resources import firmware_dir

PARAMS = {"bits": 16, "batch": 32}


def a2b(variant, catalogue=None, **bindings):
    bound = {key.rstrip("_").replace("_", "."): name for key, name in bindings.items()}
    return resolve(catalogue or load_catalogue(), "a2b", variant, 3, PARAMS, bound)


def test_defaults_reach_down_the_calls():
    assert a2b("bc22-bitsliced").bindings() == {"add": "bc22-bitsliced", "and": "pini1"}


def test_a_caller_overrides_its_callees_and_the_user_overrides_both():
    assert a2b("kdb22-bitsliced").bindings()["and"] == "isw"
    assert a2b("kdb22-bitsliced", and_="dom").bindings()["and"] == "dom"


def test_one_caller_can_be_bound_apart_and_the_result_resolves_to_itself():
    node = a2b("lzp24-carry-save", add_and="isw")

    assert node.bindings() == {"add": "lzp24-kogge-stone", "add.and": "isw", "and": "pini1"}
    assert resolve(load_catalogue(), "a2b", "lzp24-carry-save", 3, PARAMS, node.bindings()) == node


def test_a_weaker_binding_loses_the_claim_and_says_where():
    assert a2b("bc22-bitsliced").why_no_claim() is None
    assert a2b("bc22-bitsliced", and_="isw").why_no_claim() == (
        "add=bc22-bitsliced needs PINI of and, and and=isw claims SNI"
    )


def test_a_stronger_binding_keeps_the_claim():
    assert a2b("bbe18-kogge-stone", add="lzp24-kogge-stone").why_no_claim() is None


@pytest.fixture
def firmware(tmp_path):
    return shutil.copytree(firmware_dir(), tmp_path / "firmware")


def add_variant(firmware, family, name, text):
    folder = firmware / "gadgets" / family / name
    folder.mkdir()
    head = 'title = "t"\ncitations = ["BC22"]\nalgorithm = "a"\nnotion = "PINI"\nchoose_when = "never"\n'
    (folder / "variant.toml").write_text(head + text)


def test_a_new_folder_joins_the_catalogue_and_its_limits_reach_its_callers(firmware):
    load_catalogue(firmware)
    add_variant(firmware, "add", "narrow", '[[requires]]\nholds = "k <= 8"\nreason = "it stops at 8 bits"')

    node = a2b("bc22-bitsliced", load_catalogue(firmware), add="narrow")

    assert node.unsupported() == "add=narrow: it stops at 8 bits"


def test_circular_bindings_are_refused_by_name(firmware):
    add_variant(firmware, "and", "loop", '[calls]\nadd = { variant = "lzp24-ripple", needs = "PINI" }')

    with pytest.raises(BadInputError, match=r"circular: .*and=loop calls add=lzp24-ripple calls and=loop"):
        a2b("bc22-bitsliced", load_catalogue(firmware), and_="loop")


def test_a_mistake_in_a_manifest_names_its_file(firmware):
    add_variant(firmware, "and", "typo", "hardend = true")

    with pytest.raises(BadInputError, match=r"typo/variant.toml: hardend: .*did you mean 'hardened'"):
        load_catalogue(firmware)
