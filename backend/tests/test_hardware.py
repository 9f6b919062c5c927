"""Results of the rtl target in the queue, the store and the reports."""

import pytest

from backend.tests.support import drain, outcome, submit, worker
from maskbench_backend.models import ResultFilter
from maskbench_backend.reports.model import ReportQuery
from maskbench_backend.services import jobs, reports, results
from maskbench_backend.services.leases import RunQueue
from maskbench_core.analyses.leakage.probing import Flaw, ProbingReport
from maskbench_core.analyses.leakage.report import LeakageReport
from maskbench_core.errors import BadInputError
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand

BENCH = {"family": "a2b-modp", "variants": "bc22-bitsliced", "shares": "2-3", "target": "rtl"}
DESIGNER = worker(targets=["emulator", "rtl"], synthesiser="Yosys 1")


def runs(**changes):
    return expand(parse_config({"bench": BENCH | changes})).runs


@pytest.fixture
def store(new_service):
    """Hardware with and then without synthesis, one more share without, and the same variant's firmware."""
    service = new_service("sqlite")
    submit(service, [*runs(), *runs(synthesis=False, shares="2-4"), *runs(target="emulator")])
    drain(service, by=DESIGNER)
    return service


def texts(row):
    return [cell and cell.text for cell in row.filled(len(row.cells))]


def lines(service, **query):
    table = reports.report(service, ReportQuery(published=False, **query)).table()
    return {(group.title, row.label): texts(row) for group in table.groups for row in group.rows}, table


def test_runs_wait_for_a_worker_with_the_extra_and_say_how_to_get_it(service):
    job_id = submit(service, runs())
    RunQueue(service).announce(plain := worker())
    assert drain(service, by=plain) == []
    assert 'pip install ".[rtl]"' in jobs.get_job(service, job_id).waiting[0].reason
    assert len(drain(service, by=DESIGNER)) == 2
    page = results.list_results(service, ResultFilter(target=["rtl"]), sort="-luts")
    assert [(each.latency, each.luts, each.cycles) for each in page.items] == [
        (30, 300, None),
        (20, 200, None),
    ]


def test_a_result_is_reused_only_by_a_worker_with_the_same_yosys(service):
    executed = []
    for version in ("Yosys 1", "Yosys 1", "Yosys 2"):
        submit(service, [*runs(shares=2), *runs(shares=2, synthesis=False)])
        by = worker(targets=["rtl"], synthesiser=version)
        executed.append([claim.spec.synthesis for claim in drain(service, by=by)])
    assert executed == [[True, False], [], [True]]


def test_no_line_mixes_hardware_with_firmware_or_splits_over_synthesis(store):
    latency, table = lines(store, metric="latency")
    assert latency == {("", "bc22-bitsliced"): ["20", "30", "40"]}
    assert table.provenance.startswith("Modelled from the netlist by maskbench: modulus = 3329 · rtl · work")
    luts, table = lines(store, metric="luts")
    assert luts == {("", "bc22-bitsliced"): ["200", "300"]}
    assert "Yosys 1" in table.provenance
    assert "not figures from a 28 nm library" in table.notes[-1]
    assert lines(store)[0] == {("", "bc22-bitsliced"): ["2,001", "3,001"]}


def test_fresh_masks_are_named_only_beside_zero_masks(store):
    assert "rng" not in lines(store, metric="latency")[1].provenance
    submit(store, runs(rng="zero"))
    drain(store, by=DESIGNER)
    assert [title for title, _ in lines(store, metric="latency")[0]] == ["rng free", "rng zero"]


def test_hardware_alone_plots_its_latency_and_its_trade_off(store):
    assert lines(store, target=["rtl"])[0] == lines(store, metric="latency")[0]
    _, table = lines(store, view="tradeoff", metric="luts", shares=[3])
    assert (table.columns[:2], texts(table.groups[0].rows[0])) == (
        ["7-series LUTs", "Random bits"],
        ["300", "24", "yes"],
    )
    assert reports.render(store, ReportQuery(metric="luts")).startswith(b"<?xml")
    with pytest.raises(BadInputError, match="metric of the rtl target"):
        lines(store, metric="latency", target=["emulator"])


@pytest.mark.parametrize(("without", "label"), [(None, "leaks at order 1"), ("reg_v", None)])
def test_a_flaw_marks_its_circuit_unless_a_register_was_taken_out(service, without, label):
    (run,) = runs(shares=2, leakage={"models": "glitch", "without_register": without})
    counts = dict.fromkeys(
        ("instructions", "samples", "tests", "leak_count", "unconfirmed", "processor_seconds"), 0
    )
    probing = ProbingReport(flaws=[Flaw(wire="z0", sees=["x0", "x1"])])
    report = LeakageReport(
        test=run.leakage.at(1, 0),
        max_t_by_model={},
        leaks=[],
        leaking=[],
        timing=[],
        probing=probing,
        **counts,
    )
    submit(service, [run])
    drain(service, lambda run: outcome(run, verdict="leak", leakage=report, image_hash="a"), DESIGNER)
    (result,) = results.list_results(service, ResultFilter()).items
    assert (result.badge and result.badge.label) == label
