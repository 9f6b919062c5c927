import pytest

from maskbench_core.errors import BadInputError
from maskbench_worker.analyses.leakage.hardware.probing import Prober, registers_named
from maskbench_worker.circuits.design import GENERATORS
from maskbench_worker.circuits.pipeline import Block, Masked

RIPPLE, KOGGE_STONE, CARRY_SAVE = "bc22-bitsliced", "cgtv15-kogge-stone", "lzp24-carry-save"


def probed(design, without=None, zero_masks=False):
    removed = registers_named(design.netlist, without) if without else set()
    prober = Prober(
        design.netlist, design.design.modulus, design.workload(), zero_masks=zero_masks, removed=removed
    )
    return prober.check()


@pytest.mark.parametrize(
    ("family", "variant", "shares", "size"),
    [
        ("and", "pini1", 2, {}),
        ("and", "pini1", 3, {}),
        *(("a2b", variant, 2, {"bits": 4}) for variant in (RIPPLE, KOGGE_STONE)),
        *(("a2b", variant, 3, {"bits": 3}) for variant in (RIPPLE, KOGGE_STONE, CARRY_SAVE)),
        *(
            (family, variant, 2, {"modulus": 3})
            for family in ("add-modp", "a2b-modp", "b2a-modp")
            for variant in (RIPPLE, CARRY_SAVE)
        ),
        *(
            ("b2a", variant, *size)
            for variant in (RIPPLE, CARRY_SAVE)
            for size in [(2, {"bits": 3}), (3, {"bits": 2})]
        ),
    ],
)
def test_the_designs_pass(built, family, variant, shares, size):
    report = probed(built(family, variant, shares, **size))
    assert (report.skipped, report.flaws) == (None, [])
    assert report.cases > report.probes > 50


@pytest.mark.parametrize("register", ["reg_u", "reg_v", "reg_xv"])
def test_a_design_without_a_protecting_register_is_caught(built, register):
    report = probed(built("a2b", KOGGE_STONE, 2, bits=3), without=register)
    assert report.flaw_count > 0
    assert report.removed_registers == 2 * 3 * 2


def test_one_flip_flop_is_enough_and_is_named(built):
    report = probed(built("a2b", KOGGE_STONE, 2, bits=3), without="add0.and0.bit0.reg_v_0_1")
    assert report.removed_registers == 1
    assert [(flaw.wire, flaw.sees) for flaw in report.flaws] == [
        ("add0.and0.bit0.reg_xv_0_1", ["add0.and0.bit0.reg_x_0", "rnd[0]", "x1[0]"])
    ]


def test_a_register_that_only_keeps_time_is_not_missed(built):
    assert probed(built("a2b", KOGGE_STONE, 2, bits=3), without="reg_delay").flaws == []


def test_unmasking_needs_the_registers_of_the_refresh(built):
    report = probed(built("b2a", CARRY_SAVE, 2, bits=2), without="reg_refresh")
    assert [flaw.wire for flaw in report.flaws] == ["z1[1]"]


def test_a_generator_that_registers_too_early_is_right_and_yet_caught(built, monkeypatch):
    register = Block.register

    def early(block, name, value):
        if not name.startswith("v_"):
            return register(block, name, value)
        y, r = value.operands
        return register(block, f"{name}_0", y) ^ register(block, f"{name}_1", r)

    monkeypatch.setattr(Block, "register", early)
    design = built("a2b", KOGGE_STONE, 2, bits=3)
    assert design.latency() == 4
    assert all("reg_xv" in flaw.wire for flaw in probed(design).flaws)
    assert probed(design).flaw_count > 0


def test_the_check_is_exact_where_counting_shares_is_not(built, monkeypatch):
    """Modulo 4, two shares' upper bits tell of the secret, but an upper and a lower bit do not."""

    def seeing(first, second):
        def generate(block, _gadget):
            x = block.input("x")
            seen = block.register("both", x.shares[0][first] & x.shares[1][second])
            block.output(Masked((seen, seen), 1))

        monkeypatch.setitem(GENERATORS, ("a2b", "tree"), generate)
        return probed(built("a2b", KOGGE_STONE, 2, bits=2)).flaw_count > 0

    assert [seeing(0, 0), seeing(1, 1), seeing(0, 1)] == [True, True, False]


def test_zero_masks_are_caught(built):
    assert probed(built("a2b", CARRY_SAVE, 3, bits=3), zero_masks=True).flaw_count > 0


def test_a_large_design_is_not_checked_and_says_so(built):
    report = probed(built("a2b", CARRY_SAVE, 3, bits=8))
    assert "too large" in report.skipped
    assert report.probes == 0


def test_an_unknown_register_names_the_kinds(built):
    with pytest.raises(BadInputError, match="reg_u, reg_v, reg_x"):
        registers_named(built("and", "pini1", 2).netlist, "reg_w")
