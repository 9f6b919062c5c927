"""The variants and builds that the label `hardened` covers."""

from itertools import product

import pytest

from maskbench_core.catalogue.bindings import resolve
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.records.hardening import TESTED_COMPILERS, TESTED_LEVELS

CATALOGUE = load_catalogue()
FAMILIES = CATALOGUE.families
GADGETS = [name for name, family in FAMILIES.items() if family.kind == "gadget"]
KEMS = [name for name in FAMILIES if name not in GADGETS]
HARDENED = ("tuned", "bc22-hardened")
BUILDS = list(product(TESTED_COMPILERS, TESTED_LEVELS))
#: Each draws its masks by other instructions.
GENERATORS = [{}, {"profile": "stm32f407"}, {"rng": "prng"}]
full = pytest.mark.full


def sampled(cases, sample):
    assert set(sample) <= set(cases)
    return [pytest.param(*case, marks=[] if case in sample else [full]) for case in cases]


def mixed_bindings(family, variant, shares, params, random):
    """Either hardened variant for each call, as `maskbench choose` may pick them."""
    bindings = {}
    while True:
        node = resolve(CATALOGUE, family, variant, shares, params, bindings)
        unbound = [".".join(path) for path, _ in node.walk() if path and ".".join(path) not in bindings]
        if not unbound:
            return node.bindings()
        bindings[unbound[0]] = random.choice(HARDENED)
