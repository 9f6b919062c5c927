"""The modular gadgets, as compiled, neither divide nor branch on a share."""

from itertools import product
from random import Random

import pytest

from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.chips.profiles import load_profile
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_worker.build.builder import Builder
from maskbench_worker.build.toolchain import select_toolchain
from maskbench_worker.emulator.session import EmulatorSession
from maskbench_worker.image.elf import Image
from maskbench_worker.image.listing import annotate
from maskbench_worker.subjects.subject import cycle_limit
from maskbench_worker.subjects.trials import TrialRunner
from maskbench_worker.subjects.variant import subject_of

CATALOGUE = load_catalogue()
FAMILIES = ("add-modp", "a2b-modp", "b2a", "b2a-modp", "compress", "decompress")


def hazards(family, variant, toolchain, opt, catalogue=CATALOGUE):
    """Runs the same masks over several inputs, and compares how often each instruction ran."""
    params = {"batch": 5} | ({"modulus": 3375} if (family, variant) == ("a2b-modp", "dan22-one-hot") else {})
    params |= {"bits": 1} if family == "compress" else {}
    bench = {"family": family, "variants": variant, "shares": 3, "params": params, "rng": "free"}
    (spec,) = expand(parse_config({"bench": bench | {"toolchain": toolchain, "opt": opt}}), catalogue).runs
    chip = load_profile(spec.profile)
    with subject_of(spec, {}, catalogue, chip) as subject:
        elf = Builder(select_toolchain(toolchain)).build(subject.plan).elf
    image = Image.load(elf)
    trials = [subject.workload.measured(Random(seed)) for seed in range(3)]
    trials.append(next(iter(subject.workload.checks(Random(0), False))))

    def open_session():
        return EmulatorSession(image, chip, spec.rng, cycle_limit(spec))

    with TrialRunner(spec, subject, image, open_session) as runner:
        first, *others = (runner.run(trial, Random(0), profiled=True).profile for trial in trials)
    listing = annotate(elf, first).instructions
    found = {
        "division" for each in listing if each.text.startswith(("udiv", "sdiv")) or "div" in each.function
    }
    return found | {"timing" for other in others if other.instructions != first.instructions}


def cases():
    """The sample takes -Os, where compilers prefer a division or a branch, with each in turn."""
    variants = [(family, variant) for family in FAMILIES for variant in CATALOGUE.families[family].variants]
    for (index, (family, variant)), toolchain, opt in product(
        enumerate(variants), ("gcc", "clang"), ("O2", "O3", "Os")
    ):
        sampled = opt == "Os" and (family == "compress" or toolchain == ("gcc", "clang")[index % 2])
        yield pytest.param(family, variant, toolchain, opt, marks=[] if sampled else [pytest.mark.full])


@pytest.mark.parametrize(("family", "variant", "toolchain", "opt"), list(cases()))
@pytest.mark.one_in(3)
def test_no_division_or_branch_on_a_share(family, variant, toolchain, opt, require_program):
    if toolchain == "gcc":
        require_program("arm-none-eabi-gcc")

    assert hazards(family, variant, toolchain, opt) == set()


@pytest.mark.parametrize(
    ("fault", "hazard"),
    [
        ("(value + MB_Q) % mb_barrier(MB_Q)", "division"),
        (
            '(value >> 31 ? ({ __asm__ volatile("nop"); value + MB_Q; }) : value)',
            "timing",
        ),
    ],
)
def test_a_planted_fault_is_found(fault, hazard, plant_fault):
    catalogue = plant_fault("lib/mod_q.h", "value + lift", fault)

    assert hazard in hazards("b2a-modp", "spog19", "clang", "O2", catalogue)
