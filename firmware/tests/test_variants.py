"""The suite that every gadget variant inherits by having a manifest.

`make test` runs a seeded sample. `make test-full` runs every supported share count with both
toolchains. The optimisation level turns with the share count, so each variant meets all six builds.
"""

from itertools import product
from random import Random

import pytest

from firmware.tests.parameters import draw_params
from maskbench_core.catalogue import formulas
from maskbench_core.catalogue.bindings import resolve
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_worker.execute import execute

CATALOGUE = load_catalogue()
VARIANTS = [
    (family, variant)
    for family in CATALOGUE.families.values()
    if family.kind == "gadget"
    for variant in family.variants.values()
]
TOOLCHAINS = ("gcc", "clang")
LEVELS = ("O2", "O3", "Os")


def cases():
    for family, variant in VARIANTS:
        random = Random(f"{family.name} {variant.name}")
        sample = set(
            zip([random.randint(1, 3), random.randint(4, 7)], random.sample(TOOLCHAINS, 2), strict=True)
        )
        for shares, (index, toolchain) in product(variant.shares, enumerate(TOOLCHAINS)):
            opt = LEVELS[(shares + index) % len(LEVELS)]
            name = f"{family.name}-{variant.name}-{shares}-{toolchain}-{opt}"
            marks = [] if (shares, toolchain) in sample else [pytest.mark.full]
            yield pytest.param(family, variant, shares, toolchain, opt, id=name, marks=marks)


@pytest.mark.parametrize(("family", "variant", "shares", "toolchain", "opt"), list(cases()))
def test_variant(family, variant, shares, toolchain, opt, require_program):
    if toolchain == "gcc":
        require_program("arm-none-eabi-gcc")
    params = draw_params(family, variant, shares)
    bench = {"family": family.name, "variants": variant.name, "shares": shares, "params": params or {}}
    (spec,) = expand(
        parse_config({"bench": bench | {"toolchain": toolchain, "opt": opt, "rng": "free"}})
    ).runs

    outcome = execute(spec, {}, exhaustive=toolchain == "clang" and shares <= 4)

    result = outcome.result
    if params is None:
        assert result.status == "unsupported"
        assert shares > 4 or shares == 1, f"no parameters are supported: {result.error}"
        return
    assert (result.status, result.error) == ("ok", None), params
    assert "warning" not in outcome.log
    scope = resolve(CATALOGUE, family.name, variant.name, shares, params, {}).scope
    plain_bytes = result.random_bytes - result.random_bytes_mod_q
    assert plain_bytes == 4 * formulas.evaluate(variant.random_words, scope), params
    assert result.random_draws_mod_q == formulas.evaluate(variant.random_draws_mod_q, scope), params


@pytest.mark.parametrize(("family", "variant"), VARIANTS, ids=lambda each: each.name)
def test_manifest_is_complete(family, variant):
    assert variant.citations
    assert set(variant.citations) <= set(CATALOGUE.bibliography)
    assert variant.random_words
    assert variant.form in (family.forms or [None])
    assert variant.notion != "none" or variant.notion_note


@pytest.mark.parametrize(("family", "variant"), VARIANTS, ids=lambda each: each.name)
def test_default_bindings_keep_the_claim(family, variant):
    node = resolve(CATALOGUE, family.name, variant.name, 3, draw_params(family, variant, 3), {})

    assert (node.why_no_claim() is None) == (variant.notion != "none"), node.why_no_claim()
