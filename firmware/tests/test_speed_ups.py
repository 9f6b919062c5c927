"""Holds the table of docs/speed-ups.md to runs of the sweeps that it names."""

from pathlib import Path

import pytest

from maskbench_core.sweeps.attaching import load_config
from maskbench_core.sweeps.expansion import expand
from maskbench_worker.execute import execute

ROOT = Path(__file__).parents[2]
#: What picks a row's runs from its sweep, besides variant and shares.
CONDITIONS = {
    "Adder, 13 bits": {"bits": 13},
    "Adder, 32 bits": {"bits": 32},
    "B2A modulo q of one bit": {"input_bits": 1},
    "One-hot, 16 bits, TRNG": {"bits": 16, "rng": "trng"},
    "Carry-save, free randomness": {"rng": "free", "add": "lzp24-kogge-stone"},
    "Simple comparison, improved A2B": {"a2b": "kdb22-bitsliced"},
}
#: Room for another release of GCC.
TOLERANCE = 0.05


def figures():
    lines = (ROOT / "docs" / "speed-ups.md").read_text().replace("`", "").splitlines()
    header, *rows = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("| ")
    )
    for title, sweep, variants, _claim, *cells in rows:
        for shares, cell in zip(map(int, header[4:]), cells, strict=True):
            if cell:
                marks = [] if shares == 3 else [pytest.mark.full]
                yield pytest.param(
                    title, sweep, variants.split(", "), shares, cell, id=f"{title}-{shares}", marks=marks
                )


def cycles(sweep, wanted):
    (spec,) = (
        spec
        for spec in expand(load_config(ROOT / "bench_configs" / f"{sweep}.toml")).runs
        if wanted.items() <= (spec.model_dump() | spec.params | spec.bindings).items()
    )
    return execute(spec.model_copy(update={"toolchain": "gcc"}), {}).result.cycles


@pytest.mark.parametrize(("title", "sweep", "variants", "shares", "figure"), list(figures()))
def test_figure_is_what_a_run_gives(title, sweep, variants, shares, figure, require_program):
    require_program("arm-none-eabi-gcc")
    wanted = CONDITIONS.get(title, {}) | {"shares": shares}

    first, second = (cycles(sweep, wanted | {"variant": variant}) for variant in variants)

    number = float(figure[:-1])
    assert first / second == pytest.approx(
        100 / (100 - number) if figure.endswith("%") else number, rel=TOLERANCE
    )
