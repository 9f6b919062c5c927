import numpy as np
import pytest
from scipy import stats

from maskbench_worker.analyses.leakage.hardware import moments, toggles
from maskbench_worker.targets.rtl.simulation import Simulator, from_planes


@pytest.mark.parametrize("family", ["a2b", "b2a"])
def test_stages_hold_what_the_clocked_simulation_holds(built, family):
    """With masks that stay, as zero masks do, only the one value that passes through makes toggles."""
    netlist = built(family, "lzp24-carry-save", 3, bits=5).netlist
    generator = np.random.default_rng(1)
    before, after = ({f"x{i}": generator.integers(32, size=64) for i in range(3)} for _ in range(2))
    stages = toggles.stages(netlist)
    assert sorted(np.concatenate(stages)) == netlist.registers.tolist()

    unrolled = [Simulator(netlist, 0, 1, None) for _ in range(2)]
    unrolled[0].pass_through(before)
    unrolled[1].pass_through(after)
    expected = [toggles._ones(unrolled[0].state[each] ^ unrolled[1].state[each]) for each in stages]

    clocked = Simulator(netlist, 0, 1, None)
    for inputs in [before] * (len(stages) + 1) + [after]:
        clocked.clock(inputs)
    counted = []
    for _ in stages:
        old = clocked.state[netlist.registers]
        clocked.clock(after)
        counted.append(sum(from_planes(row[None]) for row in old ^ clocked.state[netlist.registers]))
    assert np.array_equal(counted, expected)
    assert np.sum(counted) > 0


def test_the_t_values_are_scipys():
    generator = np.random.default_rng(2)
    classes = [generator.poisson(500 + shift, (900 + shift, 4)).astype(float) for shift in (0, 3)]
    classes[0][:, 1] += classes[0][:, 0] - 500
    found = moments.t_values([np.array_split(each, 3) for each in classes], [900, 903], 3)

    def welch(prepare):
        return stats.ttest_ind(
            *(prepare(each - each.mean(axis=0), each) for each in classes), equal_var=False
        )[0]

    assert found.univariate[0] == pytest.approx(welch(lambda _, plain: plain))
    assert found.univariate[1] == pytest.approx(welch(lambda centred, _: centred**2))
    assert found.univariate[2] == pytest.approx(
        welch(lambda centred, _: (centred / centred.std(axis=0)) ** 3)
    )
    assert found.bivariate == pytest.approx(
        welch(lambda centred, _: centred[:, :, None] * centred[:, None, :])
    )
    assert found.bivariate[0, 1] > 10
