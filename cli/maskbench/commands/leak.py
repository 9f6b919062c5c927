"""`maskbench leak`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from maskbench.analysing import run_analysed
from maskbench.client.connecting import connected
from maskbench.options import (
    ONLY_OF_RUN,
    CallOptions,
    Several,
    SweepOptions,
    Text,
    option,
    with_option_groups,
)
from maskbench.runners import finish, run_sweep
from maskbench.selection import with_analyses
from maskbench.terminal import say
from maskbench.views.leakage_tables import print_verdicts
from maskbench_backend.runner import JobReport
from maskbench_core.analyses.leakage.analysis import LEAKAGE
from maskbench_core.analyses.leakage.report import TRACES_ARTIFACT
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.errors import BadInputError
from maskbench_core.records.specs import RunAxes
from maskbench_core.sweeps.config import Config
from maskbench_core.sweeps.expansion import Sweep, expand

#: A gadget's test with fewer traces than this, times its order squared, is not worth an estimate.
_FEW_TRACES = 25_000


@with_option_groups(without=ONLY_OF_RUN)
def command(
    options: SweepOptions,
    call: CallOptions,
    traces: Annotated[
        Text, option("--traces", "N", "Of both classes, for each fixed secret. Default: 10000.")
    ] = None,
    test_order: Annotated[
        Text,
        option(
            "--test-order", "N", "Test orders 1 to N (3). Default: 1, or 2 from three shares if time allows."
        ),
    ] = None,
    models: Annotated[
        Several,
        option(
            "--models",
            "A,B",
            "value, register, operand, result, load, store, memory; on rtl, toggle and glitch. Default: all.",
        ),
    ] = None,
    window: Annotated[
        Text,
        option(
            "--window",
            "N",
            "From order 2, pair samples up to N instructions apart. Default: 20, or all of a short call.",
        ),
    ] = None,
    noise: Annotated[Text, option("--noise", "SIGMA", "Gaussian noise, in bits. Default: 0.")] = None,
    classes: Annotated[Text, option("--classes", "C", "fixed-random (default) or fixed-fixed.")] = None,
    fixed: Annotated[Text, option("--fixed", "F", "The fixed secret: zero, drawn or both (default).")] = None,
    within: Annotated[Text, option("--within", "FUNCTION", "Trace only the calls of this function.")] = None,
    public: Annotated[
        Several,
        option("--public", "A,B", "Functions that are not traced, and variables that hold no secret."),
    ] = None,
    without_register: Annotated[
        Text, option("--without-register", "NAME", "On rtl, probe the design without these, such as reg_v.")
    ] = None,
    max_seconds: Annotated[
        Text, option("--max-seconds", "N", "Refuse a test estimated to take longer. Default: 3000.")
    ] = None,
    export: Annotated[Path | None, option("--export", "DIR", "Save the traces there, for NumPy.")] = None,
    show: Annotated[int, Option(min=0, metavar="N", help="Leaks to print for each run.")] = 40,
) -> None:
    test: dict[str, Any] = {
        "traces": traces,
        "test_order": test_order,
        "models": models,
        "window": window,
        "noise": noise,
    }
    test |= {"classes": classes, "fixed": fixed, "within": within, "max_seconds": max_seconds}
    test |= {"without_register": without_register, "public": public or None}
    test |= {"export": True if export else None}

    def prepare(config: Config, sweep: Sweep) -> None:
        if export:
            export.mkdir(parents=True, exist_ok=True)
        _estimate(config, sweep, options.of_the_job())

    if report := run_analysed(LEAKAGE, options, call, test, partial(print_verdicts, most=show), prepare):
        if export:
            _save_traces(report, export, options.server)
        finish(report)


def _estimate(config: Config, sweep: Sweep, job: dict[str, Any]) -> None:
    """Measures a large sweep without tracing, and says what its tests will cost, or refuses them."""
    schemes = {name for name, family in load_catalogue().families.items() if family.is_scheme}
    tested = [(spec, spec.leakage) for spec in sweep.runs if spec.leakage and not spec.unsupported]
    # A circuit's test is estimated by its worker, which has the netlist within seconds.
    tested = [(spec, test) for spec, test in tested if not spec.runs_on.is_circuit]
    effort = sum(test.traces * (test.test_order or min(spec.order, 2)) ** 2 for spec, test in tested)
    if effort < _FEW_TRACES and not any(spec.family in schemes for spec, _ in tested):
        return
    untraced = with_analyses(config, LEAKAGE.name, [None] * len(config.bench))
    report = run_sweep(untraced, expand(untraced), **job)
    if report.interrupted:
        finish(report)
    axes = set(RunAxes.model_fields)
    planned = (spec.model_dump_json(include=axes) for spec in expand(untraced).runs)
    instructions = {
        key: result.instructions or 0 for key, result in zip(planned, report.results, strict=True)
    }
    total = 0.0
    for spec, asked in tested:
        executed = instructions[spec.model_dump_json(include=axes)]
        try:
            total += LEAKAGE.estimate_seconds(asked, spec.shares, executed)
        except BadInputError as error:
            raise BadInputError(f"{spec.family} {spec.variant} at {spec.shares} shares: {error}") from None
    say(f"estimate: {total:,.0f} s of processor time over all cores, and as much again to confirm leaks")


def _save_traces(report: JobReport, folder: Path, server: str | None) -> None:
    with connected(server) as client:
        for result in report.results:
            if result.traces:
                path = folder / f"run-{result.run_id}-{TRACES_ARTIFACT}"
                path.write_bytes(client.artifact(result.run_id, TRACES_ARTIFACT))
                say(f"wrote {path}: {result.family} {result.variant} at {result.shares} shares")
