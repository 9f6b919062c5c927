"""One random word never gives two masks of one value, since one probe on it would see both."""

import pytest

from maskbench_core.catalogue.loading import load_catalogue

CATALOGUE = load_catalogue()
#: The fewest bytes that a draw takes if it shares them with no other.
BYTES_OF_A_LONE_DRAW = {"b2a": 4, "b2a-modp": 8}
PACKING = [
    (family, name)
    for family in BYTES_OF_A_LONE_DRAW
    for name, variant in CATALOGUE.family(family).variants.items()
    if variant.random_draws_mod_q != "0"
]


@pytest.fixture
def shares_a_word(run_bench):
    def run(family, variant, shares, **bench):
        params = {"batch": 1, "input_bits": 3} | ({"bits": 8} if family == "b2a" else {})
        (result,) = run_bench(family=family, variants=variant, shares=shares, params=params, **bench)
        assert result.random_draws_mod_q >= shares - 1
        return result.random_bytes_mod_q < BYTES_OF_A_LONE_DRAW[family] * result.random_draws_mod_q

    return run


@pytest.mark.parametrize("shares", [3, pytest.param(5, marks=pytest.mark.full)])
@pytest.mark.parametrize(("family", "variant"), PACKING)
def test_each_draw_of_a_single_value_has_words_of_its_own(shares_a_word, family, variant, shares):
    assert not shares_a_word(family, variant, shares)


@pytest.mark.parametrize(
    ("variant", "file", "right", "wrong"),
    [
        (
            "tuned",
            "by_addition.c",
            "ring_draw_share(&pool, bits)",
            "({ static mb_pool kept; ring_draw_share(&kept, bits); })",
        ),
        ("spog19", "bit_by_bit.h", "(*next_pool)++", "*next_pool"),
    ],
)
def test_one_pool_for_all_masks_is_caught(shares_a_word, plant_fault, variant, file, right, wrong):
    assert shares_a_word(
        "b2a", variant, 3, catalogue=plant_fault(f"gadgets/b2a/any_ring/{file}", right, wrong)
    )


@pytest.mark.parametrize(("variant", "masks"), [("tuned", 2), ("spog19", 3 * 6), ("cgmz22-table", 3 * 10)])
def test_a_word_serves_one_mask_of_several_values(run_bench, variant, masks):
    """Three 10-bit draws fit a word, so each mask of 31 values takes 11 words."""
    (result,) = run_bench(
        family="b2a", variants=variant, shares=3, params={"batch": 31, "bits": 10, "input_bits": 3}
    )

    assert (result.random_draws_mod_q, result.random_bytes_mod_q) == (31 * masks, 4 * 11 * masks)


def test_the_hybrid_comparison_has_a_pool_for_each_mask(run_bench):
    """Every coefficient takes two multiplications or more. 32 draws in fives leave three unused."""
    (result,) = run_bench(family="compare", variants="hybrid", shares=4, params={"scheme": "kyber512"})
    blocks, pairs = 16, 6

    assert result.random_bytes_mod_q // 8 * 5 - result.random_draws_mod_q >= blocks * 2 * pairs * 3
