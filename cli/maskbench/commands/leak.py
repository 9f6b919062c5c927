"""`maskbench leak`."""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from maskbench.commands import run
from maskbench.commands.jobs import connected
from maskbench.terminal import print_json, say

if TYPE_CHECKING:
    from maskbench.jobs import JobReport
    from maskbench_core.sweeps.config import Config
    from maskbench_core.sweeps.expansion import Sweep

_OF_THE_JOB = ("server", "workers", "priority", "force")
_NOT_FROM_RUN = ("components", "vectors", "verilog")
#: A gadget's test with fewer traces than this, times its order squared, is not worth an estimate.
_FEW_TRACES = 25_000


def _option(name: str, metavar: str, meaning: str) -> Any:
    return typer.Option(name, metavar=metavar, help=meaning, show_default=False)


def _with_the_options_of_run(command: Callable[..., None]) -> Callable[..., None]:
    """They arrive as the command's keyword arguments."""
    *own, _ = inspect.signature(command).parameters.values()
    shared = [
        each for each in inspect.signature(run.run).parameters.values() if each.name not in _NOT_FROM_RUN
    ]
    command.__signature__ = inspect.Signature([*shared, *own])  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in [*shared, *own]}
    return command


Text = str | None


@_with_the_options_of_run
def leak(
    traces: Annotated[
        Text, _option("--traces", "N", "Of both classes, for each fixed secret. Default: 10000.")
    ] = None,
    test_order: Annotated[
        Text,
        _option(
            "--test-order", "N", "Test orders 1 to N (3). Default: 1, or 2 from three shares if time allows."
        ),
    ] = None,
    models: Annotated[
        run.Axis,
        _option(
            "--models",
            "A,B",
            "value, register, operand, result, load, store, memory; on rtl, toggle and glitch. Default: all.",
        ),
    ] = None,
    window: Annotated[
        Text,
        _option(
            "--window",
            "N",
            "From order 2, pair samples up to N instructions apart. Default: 20, or all of a short call.",
        ),
    ] = None,
    noise: Annotated[Text, _option("--noise", "SIGMA", "Gaussian noise, in bits. Default: 0.")] = None,
    classes: Annotated[Text, _option("--classes", "C", "fixed-random (default) or fixed-fixed.")] = None,
    fixed: Annotated[
        Text, _option("--fixed", "F", "The fixed secret: zero, drawn or both (default).")
    ] = None,
    within: Annotated[Text, _option("--within", "FUNCTION", "Trace only the calls of this function.")] = None,
    without_register: Annotated[
        Text, _option("--without-register", "NAME", "On rtl, probe the design without these, such as reg_v.")
    ] = None,
    max_seconds: Annotated[
        Text, _option("--max-seconds", "N", "Refuse a test estimated to take longer. Default: 3000.")
    ] = None,
    export: Annotated[Path | None, _option("--export", "DIR", "Save the traces there, for NumPy.")] = None,
    show: Annotated[int, typer.Option(min=0, metavar="N", help="Leaks to print for each run.")] = 40,
    **of_run: Any,
) -> None:
    """Test simulated traces of a sweep for leakage, and name the instructions that leak."""
    from maskbench.views import leakage_tables

    test = {"traces": traces, "test_order": test_order, "models": models, "window": window, "noise": noise}
    test |= {"classes": classes, "fixed": fixed, "within": within, "max_seconds": max_seconds}
    test["without_register"] = without_register
    job = {name: of_run.pop(name) for name in _OF_THE_JOB}
    dry_run, as_json = of_run.pop("dry_run"), of_run.pop("as_json")
    config, sweep = _select(of_run.pop("what"), of_run, {**test, "export": True if export else None})
    if dry_run:
        run.show_plan(sweep, as_json)
        return
    if export:
        export.mkdir(parents=True, exist_ok=True)
    _estimate(config, sweep, job)
    report = run.run_sweep(config, sweep, **job)
    if as_json:
        print_json([result.model_dump(mode="json") for result in report.results])
    else:
        leakage_tables.print_verdicts(report.results, show)
    if export:
        _save_traces(report, export, job["server"])
    run.finish(report)


def _select(what: str, axes: dict[str, Any], test: dict[str, Any]) -> tuple["Config", "Sweep"]:
    """Every bench gets a leakage test: its own or the default one, with the options in its place."""
    from maskbench import selection
    from maskbench_core.analyses.leakage.options import LeakageConfig
    from maskbench_core.errors import BadInputError
    from maskbench_core.reading.text import validate
    from maskbench_core.sweeps.expansion import expand

    try:
        typed = validate(
            LeakageConfig, {key: value for key, value in test.items() if value is not None}, None
        )
    except BadInputError as error:
        raise BadInputError(error.message, key=f"--{error.key}".replace("_", "-")) from None
    axes["params"] = selection.assignments("--set", axes["params"])
    axes["bindings"] = selection.assignments("--bind", axes["bindings"])
    given = typed.model_dump(exclude_unset=True)
    with selection.blaming_options(axes):
        config = selection.select(what, axes)
        tests = [(bench.leakage or typed).model_copy(update=given) for bench in config.bench]
        config = _with_tests(config, tests)
        return config, expand(config)


def _with_tests(config: "Config", tests: list[Any]) -> "Config":
    benches = [
        bench.model_copy(update={"leakage": test}) for bench, test in zip(config.bench, tests, strict=True)
    ]
    return config.model_copy(update={"bench": benches})


def _estimate(config: "Config", sweep: "Sweep", job: dict[str, Any]) -> None:
    """Measures a large sweep without tracing, and says what its tests will cost, or refuses them."""
    from maskbench_core.analyses.leakage.cost import estimate_seconds, settle, why_refused
    from maskbench_core.catalogue.loading import load_catalogue
    from maskbench_core.errors import BadInputError
    from maskbench_core.records.specs import RunAxes
    from maskbench_core.sweeps.expansion import expand

    kems = {name for name, family in load_catalogue().families.items() if family.kind == "kem"}
    tested = [(spec, spec.leakage) for spec in sweep.runs if spec.leakage and not spec.unsupported]
    # A circuit's test is estimated by its worker, which has the netlist within seconds.
    tested = [(spec, test) for spec, test in tested if spec.target != "rtl"]
    effort = sum(test.traces * (test.test_order or min(spec.order, 2)) ** 2 for spec, test in tested)
    if effort < _FEW_TRACES and not any(spec.family in kems for spec, _ in tested):
        return
    untraced = _with_tests(config, [None] * len(config.bench))
    report = run.run_sweep(untraced, expand(untraced), **job)
    if report.interrupted:
        run.finish(report)
    axes = set(RunAxes.model_fields)
    planned = (spec.model_dump_json(include=axes) for spec in expand(untraced).runs)
    instructions = {
        key: result.instructions or 0 for key, result in zip(planned, report.results, strict=True)
    }
    total = 0.0
    for spec, asked in tested:
        executed = instructions[spec.model_dump_json(include=axes)]
        # How much of the call lies within one function shows only once it is traced.
        traced = 1 if asked.within else executed
        seconds = partial(estimate_seconds, executed=executed, traced=traced)
        test = settle(asked, spec.shares, traced, seconds)
        if reason := why_refused(test, seconds(test)):
            raise BadInputError(f"{spec.family} {spec.variant} at {spec.shares} shares: {reason}")
        total += seconds(test)
    say(f"estimate: {total:,.0f} s of processor time over all cores, and as much again to confirm leaks")


def _save_traces(report: "JobReport", folder: Path, server: str | None) -> None:
    from maskbench_core.analyses.leakage.report import TRACES_ARTIFACT

    with connected(server) as client:
        for result in report.results:
            if result.traces:
                path = folder / f"run-{result.run_id}-{TRACES_ARTIFACT}"
                path.write_bytes(client.artifact(result.run_id, TRACES_ARTIFACT))
                say(f"wrote {path}: {result.family} {result.variant} at {result.shares} shares")
