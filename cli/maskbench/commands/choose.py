"""`maskbench choose`."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from maskbench.commands.run import AsJson, Server, run_sweep
from maskbench.terminal import (
    EXIT_CANNOT_RUN,
    EXIT_FINDING,
    EXIT_INTERRUPTED,
    Column,
    print_json,
    print_line,
    print_table,
    say,
)
from maskbench_core.errors import BadInputError

if TYPE_CHECKING:
    from maskbench_core.choosing.model import Candidate, Choice, Question

_HEADERS = {"cycles": "cycles", "ram": "RAM B", "flash": "flash B", "random_bytes": "random B"}


def _budget(meaning: str) -> Any:
    return typer.Option(metavar="AMOUNT", help=meaning, show_default=False)


def _verdict(candidate: "Candidate", choice: "Choice") -> str:
    if candidate == choice.pick:
        return "the pick"
    return "fits" if candidate.fits else f"over in {', '.join(candidate.over)}"


def _print_choice(question: "Question", choice: "Choice") -> None:
    from maskbench.views import tables

    front = [each for each in choice.candidates if each.pareto or each == choice.pick]
    if front:
        where = f"{question.profile}, rng {question.rng}"
        print_line(f"{question.scheme} ({front[0].provenance}): {where}; the Pareto set", "bold")
        costs = [
            Column(_HEADERS[name], [f"{each.costs[name]:,}" for each in front], numeric=True)
            for name in front[0].costs
        ]
        rebound = [" ".join(f"{key}={name}" for key, name in each.rebound.items()) for each in front]
        badges, coverage = tables.badge_columns(front)
        print_table(
            [
                Column("order", [str(each.order) for each in front], numeric=True),
                Column("shares", [str(each.shares) for each in front], numeric=True),
                Column("variant", [each.variant for each in front]),
                *costs,
                *badges,
                Column("verdict", [_verdict(each, choice) for each in front]),
                Column("rebound", rebound, optional=True),
            ],
            ["bold" if each == choice.pick else "" if each.fits else "dim" for each in front],
        )
        for footnote in coverage:
            print_line(footnote, "dim")
        print_line()
    print_line(choice.message, "bold")
    if pick := choice.pick:
        for name, limit in choice.budgets.items():
            print_line(
                f"  {_HEADERS[name]}: {pick.costs[name]:,} of {limit:,} ({pick.costs[name] / limit:.0%})"
            )
        hardened = "hardened" if pick.hardened else "not hardened"
        print_line(f"  claim: {pick.claim or 'none'}, {hardened}; confirmed by run {pick.run_id}")
    if choice.binds:
        print_line(choice.binds.message)
    for warning in choice.warnings:
        print_line(warning, "yellow")
    if pick:
        words = [
            "maskbench",
            "export",
            "library",
            question.scheme,
            "--variant",
            pick.variant,
            "--shares",
            str(pick.shares),
        ]
        bound = pick.bindings if pick.rebound else {}
        words += [word for key, name in bound.items() for word in ("--bind", f"{key}={name}")]
        print_line(f"\nTo take it away: {shlex.join(words + ['--masks', 'trng'] * (question.rng == 'trng'))}")


def _search(
    question: "Question", files: Mapping[str, bytes], **job_options: Any
) -> tuple["Choice", list[int]]:
    from maskbench_core.choosing.evidence import Finished
    from maskbench_core.choosing.search import choose
    from maskbench_core.sweeps.expansion import expand

    finished: list[Finished] = []
    jobs, asked = [], None
    while (choice := choose(question, finished, files)).next:
        assert choice.next
        if choice.next == asked:
            say("error: other runs came back than were asked for; is the server another version?")
            raise typer.Exit(EXIT_CANNOT_RUN)
        say((asked := choice.next).name)
        report = run_sweep(asked, expand(asked), reuse=True, **job_options)
        if report.interrupted:
            say("interrupted: the finished results are stored, and the same command goes on from them")
            raise typer.Exit(EXIT_INTERRUPTED)
        report.raise_if_the_machine_failed()
        jobs.append(report.job_id)
        finished += [Finished(result.run_id, result, result.reused) for result in report.results]
    return choice, jobs


def choose(
    context: typer.Context,
    scheme: Annotated[str, typer.Argument(help="A KEM, such as ml-kem-768.")],
    cycles: Annotated[str | None, _budget("For one decapsulation, such as 12M.")] = None,
    ram: Annotated[str | None, _budget("Stack, static data and the masked key, such as 48K.")] = None,
    flash: Annotated[str | None, _budget("Code and constants, such as 64K.")] = None,
    random_bytes: Annotated[str | None, _budget("For one decapsulation, such as 200K.")] = None,
    profile: Annotated[str, typer.Option(metavar="P", help="A chip or a profile file.")] = "stm32l4r5",
    rng: Annotated[str, typer.Option(metavar="R", help="trng, free, prng or cycles per word.")] = "trng",
    toolchain: Annotated[
        str | None, typer.Option(metavar="gcc|clang", help="Default: gcc if it is on PATH.")
    ] = None,
    max_order: Annotated[int, typer.Option(help="Where the search stops, up to 15.")] = 7,
    allow_unhardened: Annotated[
        bool, typer.Option("--allow-unhardened", help="Also variants that are not hardened.")
    ] = False,
    allow_unclaimed: Annotated[
        bool, typer.Option("--allow-unclaimed", help="Also what has no security claim.")
    ] = False,
    as_json: AsJson = False,
    workers: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Runs at once. Default: one a core.")
    ] = None,
    server: Server = None,
) -> None:
    """Find the highest order and the bindings that fit your budgets. Exit status 1 if none does."""
    from maskbench_core.choosing.model import Question
    from maskbench_core.reading.attachments import is_path
    from maskbench_core.reading.limits import MAX_CONFIG_BYTES
    from maskbench_core.reading.text import read_file, validate

    asked = {key: value for key, value in context.params.items() if key in Question.model_fields}
    files = {}
    if is_path(profile):
        asked["profile"] = f"{Path(profile).stem}.toml"
        files[asked["profile"]] = read_file(Path(profile), MAX_CONFIG_BYTES)
    try:
        question = validate(Question, asked, None)
        choice, jobs = _search(question, files, server=server, workers=workers)
    except BadInputError as error:
        if error.key in asked and not error.source:
            error.key = "SCHEME" if error.key == "scheme" else f"--{error.key.replace('_', '-')}"
        raise
    if as_json:
        print_json(choice.model_dump(mode="json", exclude={"next"}) | {"jobs": jobs})
    else:
        _print_choice(question, choice)
    say(
        f"{len(choice.candidates)} decapsulations and {choice.gadget_runs} gadget runs, "
        f"{choice.reused_runs} of them reused"
    )
    if choice.state != "found":
        raise typer.Exit(EXIT_FINDING if choice.state == "none_fits" else EXIT_CANNOT_RUN)
