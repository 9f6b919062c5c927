import pytest

from backend.tests.support import drain, outcome, spec, submit, worker
from maskbench_core.analyses.profiling import Component
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand

KECCAK = Component(name="keccak", cycles=70, random_bytes=8)
HASH = Component(name="hash_g", cycles=70, random_bytes=8, parts=[KECCAK])
ONE_HOT = {"variant": "dan22-one-hot", "shares": 3, "params": {"bits": 16, "batch": 32}}


def table(api, source, number):
    tables = api.get("papers").json()
    return next(each for each in tables if (each["source"], each["table"]) == (source, number))


def test_a_cell_gets_the_result_that_is_closest_to_the_papers_set_up(service, api):
    other_work = ONE_HOT | {"params": {"bits": 16, "batch": 256}}
    runs = [spec(**ONE_HOT, profile="stm32f407"), spec(**ONE_HOT), spec(**other_work, profile="stm32f407")]
    submit(service, runs)
    drain(service)

    (cell,) = [cell for cell in table(api, "DAn22", "2")["cells"] if cell["ours"]]
    row, ours = cell["row"], cell["ours"]
    assert (row["variant"], row["bits"], row["shares"]) == ("one-hot", "16", "3")
    assert row["randomness_source"] == "on-chip TRNG"
    assert (ours["run_id"], ours["value"]) == (1, 3001)
    assert ours["differences"] == ["the paper used gcc 9.2.1 -O3, and ours clang 22"]
    assert ours["ratio"] == pytest.approx(3001 / row["value"])


@pytest.mark.parametrize("kind", ["sqlite", pytest.param("postgresql", marks=pytest.mark.full)])
def test_a_cell_prefers_the_papers_compiler_and_then_its_flags_to_a_newer_run(service, api):
    builds = [
        ("gcc", ["-O3"]),
        ("gcc", ["-O3", "-fwrapv"]),
        ("gcc", ["-O0"]),
        ("clang", ["-O3"]),
        ("clang", ["-O0"]),
    ]
    chosen = []
    for order in (builds[::-1], builds):
        for toolchain, flags in order:
            submit(
                service, [spec(**ONE_HOT, profile="stm32f407", toolchain=toolchain, flags=flags)], force=True
            )
            drain(service, by=worker(toolchains={"gcc": "12", "clang": "22"}))
            chosen += [cell["ours"]["run_id"] for cell in table(api, "DAn22", "2")["cells"] if cell["ours"]]
    assert chosen == [1, 2, 3, 4, 5, 6, 6, 6, 6, 6]


@pytest.mark.parametrize("kind", ["sqlite", pytest.param("postgresql", marks=pytest.mark.full)])
def test_each_tables_config_fills_exactly_its_comparable_cells(service, api):
    configs = [each["config"] for each in api.get("papers").json() if each["config"]]
    runs = [run for config in configs for run in expand(parse_config(config)).runs]
    assert len(runs) == sum(each["runs"] for each in api.get("papers").json())
    assert not [run.unsupported for run in runs if run.unsupported]
    submit(service, runs)
    drain(service, lambda run: outcome(run, components=[HASH]), worker(targets=["emulator", "rtl"]))

    cells = [cell for each in api.get("papers").json() for cell in each["cells"]]
    assert sum(cell["comparable"] for cell in cells) > 150
    assert [cell["row"] for cell in cells if cell["comparable"] != bool(cell["ours"])] == []
    assert table(api, "LZP24", "3")["config"] is None

    column = {
        cell["row"]["component"]: cell["ours"]
        for cell in table(api, "BC22", "2")["cells"]
        if cell["row"]["shares"] == "2"
    }
    assert (column["keccak"]["value"], column["ntt"]["value"]) == (70, 0)
    assert {ours["run_id"] for ours in column.values()} == {column["decapsulation"]["run_id"]}


def test_runs_and_plots_have_their_published_figures(service, api):
    submit(service, [spec(**ONE_HOT), spec()])
    assert api.get("runs/1/published").json() == []
    drain(service)

    figures = api.get("runs/1/published").json()
    assert {figure["metric"]: figure["table"] for figure in figures} == {"cycles": "2", "random_bytes": "3"}
    comparisons = api.get("results/published", params={"family": "a2b"}).json()
    assert [(each["run_id"], each["figure"]) for each in comparisons] == [(1, figure) for figure in figures]
    assert api.get("results/published", params={"family": "and"}).json() == []
    assert api.get("runs/2/published").json() == []
    assert api.get("runs/3/published").status_code == 404
