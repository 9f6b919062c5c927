import pytest

from maskbench_core.catalogue.circuits import CIRCUITS
from maskbench_core.catalogue.formulas import ceil_log2, pairs, tree_pairs
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.papers.published import published_rows
from maskbench_worker.circuits import adders
from maskbench_worker.circuits.design import GENERATORS
from maskbench_worker.circuits.pipeline import Block, Masked
from maskbench_worker.failure import RunFailedError
from maskbench_worker.targets.rtl.randomness import random_bits

RIPPLE, KOGGE_STONE, CARRY_SAVE = "bc22-bitsliced", "cgtv15-kogge-stone", "lzp24-carry-save"
FORMS = [
    (family.name, variant.name)
    for family in load_catalogue().families.values()
    for variant in family.variants.values()
    if variant.hardware
]
#: Latencies along the longest path, for 3 to 11 shares. The paper's are those of a full tree.
TABLE_4 = {
    RIPPLE: [40, 50, 60, 70, 70, 80, 80, 90, 90],
    CARRY_SAVE: [32, 42, 54, 54, 64, 64, 76, 76, 76],
}


def full(*values):
    return pytest.param(*values, marks=pytest.mark.full)


def test_the_catalogue_and_the_worker_know_the_same_circuits():
    listed = {(family, name) for family, circuits in CIRCUITS.items() for name in circuits}
    catalogue = load_catalogue()
    assert listed == set(GENERATORS)
    assert listed == {(family, catalogue.variant(family, name).hardware.circuit) for family, name in FORMS}


@pytest.mark.parametrize("shares", [3, full(4), full(5)])
@pytest.mark.parametrize(
    ("variant", "printed"),
    [(RIPPLE, "BC22 ripple-carry"), (KOGGE_STONE, "CGTV15 Kogge-Stone"), (CARRY_SAVE, "LZP24 carry-save")],
)
def test_table_1_is_exact(built, variant, printed, shares):
    rows = {
        row.metric: row.value
        for row in published_rows()
        if (row.source, row.table, row.variant, row.shares) == ("LZP24", "1", printed, str(shares))
    }
    design = built("a2b", variant, shares, bits=32)
    assert (design.latency(), random_bits(design.netlist)) == (rows["latency"], rows["random_bits"])


@pytest.mark.parametrize(
    ("shares", "bits"), [(2, 3), (5, 6), *(full(d, k) for d in (4, 6, 7, 8, 9, 10, 11) for k in (9, 10, 32))]
)
def test_a2b_follows_the_formulas(built, shares, bits):
    levels, layers = ceil_log2(bits - 1), ceil_log2(shares)
    chain = sum(map(pairs, range(3, shares + 1)))
    expected = {
        RIPPLE: (2 * (bits - 1) * layers, (bits - 1) * tree_pairs(shares)),
        KOGGE_STONE: (2 * (levels + 1) * layers, 2 * levels * bits * tree_pairs(shares)),
        CARRY_SAVE: (2 * (levels + shares - 1), bits * (2 * levels * pairs(shares) + chain)),
    }
    designs = {variant: built("a2b", variant, shares, bits=bits) for variant in expected}
    assert {name: (each.latency(), random_bits(each.netlist)) for name, each in designs.items()} == expected


@pytest.mark.parametrize("shares", [3, 5, *map(full, (4, 6, 7, 8, 9, 10, 11))])
@pytest.mark.parametrize("variant", TABLE_4)
def test_table_4_along_the_longest_path(built, variant, shares):
    assert built("a2b-modp", variant, shares).latency() == TABLE_4[variant][shares - 3]


@pytest.mark.parametrize(("family", "variant"), FORMS)
def test_every_form_is_right_for_every_small_input(built, family, variant, full_sweep):
    known = load_catalogue().family(family).params
    sizes = [{"bits": bits} for bits in (1, 2, 3, 4, 5)] if "bits" in known else [{}]
    sizes = [{"modulus": modulus} for modulus in (3, 5, 7, 17, 31)] if "modulus" in known else sizes
    sizes += [sizes[-1] | {"input_bits": 1}] if "input_bits" in known else []
    cases = [(shares, size) for shares in (2, 3, 4) for size in sizes]
    for shares, size in cases if full_sweep else cases[:: len(sizes) + 2]:
        design = built(family, variant, shares, **size)
        assert design.latency(exhaustive=True) == design.latency(seed=None)
        assert random_bits(design.netlist) > 0 or size == {"bits": 1}


@pytest.mark.full
@pytest.mark.parametrize(("family", "variant"), FORMS)
def test_every_form_is_right_at_the_size_limit(built, family, variant):
    known = load_catalogue().family(family).params
    design = built(
        family, variant, 11, **{name: known[name].max for name in known.keys() & {"bits", "modulus"}}
    )
    assert design.latency() >= 2
    assert random_bits(design.netlist) >= 17 * 32


def test_a_binding_changes_the_circuit(built):
    assert built("a2b", CARRY_SAVE, 3, {"add": "lzp24-ripple"}, bits=8).latency() == 2 + 14


def test_latency_is_seen_and_not_taken_from_the_generator(built, monkeypatch):
    def later_than_it_says(block, gadget):
        x = block.input("x")
        z = gadget.call(block, "add", x.part(0, 1).padded(0, 2), x.part(1, 2).padded(1, 2))
        block.output(Masked(block.delayed(z, z.clock + 3).shares, z.clock))

    monkeypatch.setitem(GENERATORS, ("a2b", "tree"), later_than_it_says)
    assert built("a2b", KOGGE_STONE, 2, bits=5).latency() == 6 + 3


def test_a_carry_that_stops_short_is_caught(built, monkeypatch):
    """Only a carry through more than 16 bits shows it, which a random input seldom has."""
    monkeypatch.setattr(adders, "ceil_log2", lambda value: ceil_log2(value) - 1)
    with pytest.raises(RunFailedError, match=r"edge inputs: value .* unmasks to") as caught:
        built("a2b", KOGGE_STONE, 2, bits=20).latency()
    assert caught.value.status == "wrong_output"


def test_a_pipeline_that_needs_its_input_held_is_caught(built, monkeypatch):
    monkeypatch.setattr(Block, "delayed", lambda self, value, clock: Masked(value.shares, clock))
    with pytest.raises(RunFailedError, match="unmasks to"):
        built("a2b", CARRY_SAVE, 3, bits=4).latency()


def planted_masks(monkeypatch, in_module, choose):
    """`choose` gets all the masks that the module has drawn, and gives the one to use."""
    draw = Block.random

    def random(block, width):
        fresh = draw(block, width)
        return choose(block._masks) if in_module in block.name else fresh

    monkeypatch.setattr(Block, "random", random)


@pytest.mark.parametrize(
    ("in_module", "choose", "message"),
    [
        ("hpc2_and", lambda masks: masks[0], "is never used"),
        ("hpc2_and", lambda masks: masks[-1] ^ masks[0], "a mask that is no random input"),
        ("hpc2_bit", lambda masks: masks[0], "is never used"),
    ],
)
def test_wasted_and_derived_masks_are_caught(built, monkeypatch, in_module, choose, message):
    planted_masks(monkeypatch, in_module, choose)
    with pytest.raises(RunFailedError, match=message):
        random_bits(built("add", "lzp24-kogge-stone", 3, bits=3).netlist)


@pytest.mark.parametrize(
    ("in_module", "message"),
    [("hpc2_and", "is used again in"), ("hpc2_bit", "added to more than two shares")],
)
def test_a_reused_mask_is_caught_though_every_bit_is_read(built, monkeypatch, in_module, message):
    draw = Block.random

    def random(block, width):
        return block._masks[0] if in_module in block.name and block._masks else draw(block, width)

    monkeypatch.setattr(Block, "random", random)
    design = built("add", "lzp24-kogge-stone", 3, bits=3)
    assert design.latency() == 4
    with pytest.raises(RunFailedError, match=message):
        random_bits(design.netlist)
