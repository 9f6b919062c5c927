"""`maskbench run`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from maskbench.terminal import EXIT_CANNOT_RUN, EXIT_FINDING, EXIT_INTERRUPTED, print_json, progress, say
from maskbench_core.errors import BadInputError

if TYPE_CHECKING:
    from maskbench.jobs import JobReport
    from maskbench_core.records.results import Result
    from maskbench_core.sweeps.config import Config
    from maskbench_core.sweeps.expansion import Sweep


def _axis(name: str, metavar: str, meaning: str) -> Any:
    return typer.Option(name, metavar=metavar, help=meaning, show_default=False)


Axis = list[str] | None
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
Probes = Annotated[
    Axis, _axis("--probe", "ID[=PROFILE]", "A board that may be overwritten. Default: MASKBENCH_PROBES.")
]
Server = Annotated[
    str | None, typer.Option(metavar="URL", help="Use a running service, with MASKBENCH_TOKEN.")
]


def run(
    what: Annotated[
        str,
        typer.Argument(metavar="CONFIG.toml|FAMILY", help="A config, the name of a ready one, or a family."),
    ],
    variants: Annotated[Axis, _axis("--variant", "A,B", "Default: all.")] = None,
    shares: Annotated[Axis, _axis("--shares", "2-4", "Default: 2-4.")] = None,
    orders: Annotated[Axis, _axis("--orders", "1-3", "The same as shares, less one.")] = None,
    params: Annotated[Axis, _axis("--set", "KEY=V1,V2", "A parameter, such as bits=8,16.")] = None,
    bindings: Annotated[Axis, _axis("--bind", "FAMILY=VARIANT", "What serves a called family.")] = None,
    variant_folders: Annotated[
        Axis, _axis("--variant-folder", "DIR", "Your own variant, which joins its family.")
    ] = None,
    profile: Annotated[Axis, _axis("--profile", "P", "A chip or a profile file. Default: stm32l4r5.")] = None,
    rng: Annotated[Axis, _axis("--rng", "R", "trng (default), free, prng, zero or cycles per word.")] = None,
    toolchain: Annotated[Axis, _axis("--toolchain", "gcc|clang", "Default: gcc if it is on PATH.")] = None,
    target: Annotated[Axis, _axis("--target", "T", "Default: emulator.")] = None,
    probes: Probes = None,
    repeats: Annotated[str | None, _axis("--repeats", "N", "Timed calls on a board. Default: 9.")] = None,
    opt: Annotated[Axis, _axis("--opt", "O2,O3", "Optimisation levels. Default: O2.")] = None,
    flags: Annotated[Axis, _axis("--flags", "FLAG", "Further compiler flags.")] = None,
    seed: Annotated[Axis, _axis("--seed", "N", "Decides inputs and masks. Default: 1.")] = None,
    max_cycles: Annotated[str | None, _axis("--max-cycles", "N", "When a call counts as endless.")] = None,
    vectors: Annotated[str | None, _axis("--vectors", "FILE", "Known answers to run through a KEM.")] = None,
    synthesis: Annotated[
        bool | None,
        typer.Option(
            help="On the rtl target, whether Yosys gives the area. Default: yes.", show_default=False
        ),
    ] = None,
    verilog: Annotated[
        Path | None, _axis("--verilog", "DIR", "On the rtl target, save each design and its test bench.")
    ] = None,
    components: Annotated[
        bool, typer.Option("--components", help="Also show each run's components.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the runs, and run nothing.")] = False,
    as_json: AsJson = False,
    workers: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Runs at once. Default: one a core.")
    ] = None,
    server: Server = None,
    priority: Annotated[int, typer.Option(min=-100, max=100, help="On a server, higher goes first.")] = 0,
    force: Annotated[bool, typer.Option("--force", help="On a server, reuse no earlier result.")] = False,
) -> None:
    """Build, run and check a sweep. Options replace the keys of a config."""
    from maskbench import hardware, selection
    from maskbench.views import tables
    from maskbench_core.sweeps.expansion import expand

    options = {
        "variants": variants,
        "shares": shares,
        "orders": orders,
        "params": selection.assignments("--set", params),
        "bindings": selection.assignments("--bind", bindings),
        "variant_folders": variant_folders,
        "profile": profile,
        "rng": rng,
        "toolchain": toolchain,
        "target": target,
        "opt": opt,
        "flags": flags,
        "seed": seed,
        "max_cycles": max_cycles,
        "repeats": repeats,
        "vectors": vectors,
        "synthesis": synthesis,
    }
    with selection.blaming_options(options):
        config = selection.select(what, options)
        sweep = expand(config)
    if dry_run:
        show_plan(sweep, as_json)
        return
    if verilog:
        hardware.prepare_folder(verilog, sweep)
    job = {"workers": workers, "priority": priority, "force": force}
    report = run_sweep(config, sweep, server=server, probes=probes, asked_for_board=bool(target), **job)
    if as_json:
        print_json([_with_published(result) for result in report.results])
    else:
        tables.print_results(report.results)
        for result in report.results if components or len(report.results) == 1 else []:
            tables.print_components(result)
    if verilog:
        hardware.save_designs(report.results, verilog, server)
    finish(report)


def _with_published(result: "Result") -> dict[str, Any]:
    from maskbench_core.papers.kem_rows import published_components
    from maskbench_core.papers.published import published_for

    figures = [figure.model_dump(mode="json") for figure in published_for(result)]
    rows = [row.model_dump(mode="json") for row in published_components(result)]
    return result.model_dump(mode="json") | {"published": figures, "published_components": rows}


def run_sweep(
    config: "Config",
    sweep: "Sweep",
    *,
    server: str | None,
    probes: list[str] | None = None,
    asked_for_board: bool = False,
    **options: Any,
) -> "JobReport":
    """A config may be somebody else's, so only the command line can ask for whichever board is attached."""
    from maskbench.jobs import run_job
    from maskbench.local_workers import attached_probe, board_profiles, own_probes
    from maskbench_worker.build.toolchain import select_toolchain

    choices = own_probes(probes, server)
    if not board_profiles(sweep):
        if probes and all(spec.target != "board" for spec in sweep.runs):
            raise BadInputError("no run is on a board; add --target board", key="--probe")
        choices = []
    elif server is None and not choices:
        choices = [attached_probe(asked_for_board)]
    if server is None:
        for target in {spec.runs_on for spec in sweep.runs if not spec.unsupported}:
            target.require_installed()
        for toolchain in {spec.toolchain for spec in sweep.runs if spec.toolchain}:
            select_toolchain(toolchain)
    with progress(sweep.name) as on_progress:
        return run_job(config, server=server, on_progress=on_progress, on_note=say, probes=choices, **options)


def finish(report: "JobReport") -> None:
    """Sums the job up, and ends with its exit status."""
    counts = Counter(result.verdict_or_status for result in report.results)
    summary = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    reused = sum(result.reused for result in report.results)
    say(
        f"job {report.job_id}: {summary}" + (f" ({reused} reused; --force runs them again)" if reused else "")
    )
    if report.interrupted:
        say("interrupted: the finished results are stored")
        raise typer.Exit(EXIT_INTERRUPTED)
    lost = dict.fromkeys(result.error for result in report.results if result.is_the_machines_failure)
    for reason in lost:
        say(f"error: {reason}")
    if any(result.is_finding and not result.is_the_machines_failure for result in report.results):
        raise typer.Exit(EXIT_FINDING)
    if lost or any(result.is_unassessed for result in report.results):
        raise typer.Exit(EXIT_CANNOT_RUN)


def show_plan(sweep: "Sweep", as_json: bool) -> None:
    from maskbench.views import tables
    from maskbench_core.records.specs import RunAxes

    if as_json:
        print_json(
            [
                spec.model_dump(mode="json", include=set(RunAxes.model_fields))
                | {"status": "unsupported" if spec.unsupported else None, "error": spec.unsupported}
                for spec in sweep.runs
            ]
        )
    else:
        tables.print_plan(sweep.runs)
    unsupported = sum(bool(spec.unsupported) for spec in sweep.runs)
    say(f"{len(sweep.runs)} runs, of which {unsupported} unsupported")
