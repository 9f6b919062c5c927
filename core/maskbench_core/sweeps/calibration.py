"""Compares the cycle model with a board, rule by rule. A calibration is a job like any other."""

import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from statistics import fmean
from typing import Annotated, Literal

from pydantic import Field

from maskbench_core.chips.profiles import GENERIC_PLATFORM, Profile
from maskbench_core.errors import BadInputError
from maskbench_core.model import Record
from maskbench_core.records.results import BoardFacts, Provenance, Result
from maskbench_core.records.specs import FUNCTION_FAMILY
from maskbench_core.records.targets import BOARD
from maskbench_core.sweeps.config import Config, parse_config

NAME_PREFIX = "Calibration of "
_SOURCE = "timing_rules.S"
_PREFIX = "timing_rule_"
#: The loop with nothing in it.
_BASELINE = f"{_PREFIX}none"
_ROUNDS, _COPIES, _REPEATS = 64, 8, 3
_GADGETS = (
    ("and", "isw"),
    ("a2b", "bc22-bitsliced"),
    ("a2b", "dan22-one-hot"),
    ("a2b", "tuned"),
    ("b2a", "bcz18"),
    ("keccak", "tuned"),
)
# All are in one section, so every run has the same image, and the board is flashed once.
_PREAMBLE = """\
    .syntax unified
    .thumb
    .text
    .balign 4
    .thumb_func
return_at_once:
    bx lr
    .balign 4
    .thumb_func
return_by_pop:
    push {r4, lr}
    pop {r4, pc}
"""
# The two instructions after each copy keep it apart from the next, and set Z.
_FUNCTION = """
    .balign 16
    .global {name}
    .type {name}, %function
{name}:
    push {{r4-r7, lr}}
    sub sp, #36
    mov r0, sp
    str r0, [r0]
    movw r1, #{slow_bank:#x} & 0xffff
    movt r1, #{slow_bank:#x} >> 16
    movw r2, #0x0800
    movt r2, #0x5006
    movs r3, #4
    mvn r6, #0x80000000
    vmov.f32 s1, #3.0
    vmov.f32 s2, #7.0
    movs r7, #{rounds}
    .balign 4
9:  cmp.w r3, #4
    .rept {copies}
    {code}
    add.w r12, r3, #0
    cmp.w r3, #4
    .endr
    subs.w r7, r7, #1
    bne.w 9b
    add sp, #36
    movs r0, #0
    pop {{r4-r7, pc}}
    .size {name}, . - {name}
"""


class Rule(Record):
    rule: str
    code: str
    needs: Literal["slow_bank", "trng"] | None = None


class CalibrationRow(Record):
    kind: Literal["rule", "gadget"]
    name: str
    #: A rule's instructions.
    code: str | None = None
    run_id: int
    #: Cycles, for a rule those of one sequence. None where the run has no result.
    modelled: float | None = None
    board: float | None = None
    #: The model's cycles divided by the board's, less 1.
    error: float | None = None
    failure: str | None = None
    #: Of the board that timed it.
    probe: str | None = None


class Calibration(Record):
    job_id: int
    profile: str
    #: Of the `board` column: `modelled` where the probe was virtual.
    provenance: Provenance
    boards: list[BoardFacts]
    #: Of the runs that have finished.
    rows: list[CalibrationRow]
    #: Of the absolute errors, by kind. A kind is left out unless one board, and no other, has timed some.
    mean_error: dict[str, float]
    worst_error: dict[str, float]
    #: By kind, one sentence on those two and on how many rows they cover.
    summaries: dict[str, str]


class CalibrationRequest(Record):
    profile: Annotated[str, Field(max_length=64, description="A built-in profile")]
    board: Annotated[
        str | None,
        Field(max_length=200, description="A board's id, probe or worker. Default: the first free"),
    ] = None


def is_calibration(job_name: str, profile: str) -> bool:
    return job_name == NAME_PREFIX + profile


@cache
def rules() -> dict[str, Rule]:
    table = tomllib.loads(files(__package__).joinpath("timing_rules.toml").read_text("utf-8"))
    return {f"{_PREFIX}{name}": Rule(**fields) for name, fields in table.items()}


def calibration_config(profile: Profile, profile_file: bytes | None = None) -> Config:
    """`profile_file` holds the profile, unless it is a built-in one."""
    in_use = (profile.data_bank, profile.stack_bank)
    slow_bank = next((bank.origin for bank in profile.ram if bank.wait and bank not in in_use), None)
    has = {None: True, "slow_bank": slow_bank is not None, "trng": profile.platform != GENERIC_PLATFORM}
    codes = {_BASELINE: ""} | {name: rule.code for name, rule in rules().items() if has[rule.needs]}
    source = _PREAMBLE + "".join(
        _FUNCTION.format(name=name, code=code, slow_bank=slow_bank or 0, rounds=_ROUNDS, copies=_COPIES)
        for name, code in codes.items()
    )
    path = f"{profile.name}.toml"
    common = {
        "profile": path if profile_file else profile.name,
        "rng": "trng" if has["trng"] else "prng",
        "target": BOARD.name,
        "repeats": _REPEATS,
    }
    benches = [{"function": name, "sources": _SOURCE, "shares": 1, **common} for name in codes]
    benches += [{"family": family, "variants": name, "shares": 3, **common} for family, name in _GADGETS]
    attached = {_SOURCE: source.encode()} | ({path: profile_file} if profile_file else {})
    return parse_config({"name": NAME_PREFIX + profile.name, "bench": benches, "files": attached})


def _probe(result: Result) -> str | None:
    return result.board.probe if result.board else None


def _row(result: Result, run_id: int, baseline: Result) -> CalibrationRow:
    rule = rules().get(result.variant) if result.family == FUNCTION_FAMILY else None
    name = rule.rule if rule else f"{result.family} {result.variant}, {result.shares} shares"
    row = CalibrationRow(
        kind="rule" if rule else "gadget",
        name=name,
        code=rule.code if rule else None,
        run_id=run_id,
        probe=_probe(result),
    )
    modelled = board = 0.0
    sequences = _ROUNDS * _COPIES
    for each, weight in ((result, 1 / sequences), (baseline, -1 / sequences)) if rule else ((result, 1),):
        if each.cycles is None or each.modelled is None:
            return row.model_copy(update={"failure": each.error or "the emulator could not run it"})
        if _probe(each) != row.probe:
            return row.model_copy(update={"failure": "another board timed the empty loop that it needs"})
        modelled += weight * each.modelled.cycles
        board += weight * each.cycles
    error = round(modelled / board - 1, 4) if board > 0 else None
    return row.model_copy(update={"modelled": round(modelled, 2), "board": round(board, 2), "error": error})


def _summary(kind: str, rows: Sequence[CalibrationRow], errors: Sequence[float] | None) -> str:
    own = [row for row in rows if row.kind == kind]
    if errors:
        share = f"{len(errors)} of {len(own)}" if len(errors) < len(own) else len(own)
        counted = f"{share} {kind}{'s' * (len(own) > 1)}"
        return f"Mean absolute error {fmean(errors):.2%}, worst {max(errors):.2%}, over {counted}."
    if any(row.error is not None for row in own):
        return "Several boards shared this calibration, so it has no mean error. Calibrate each on its own."
    return f"No {kind} has been timed, so the model's error is unknown."


def calibration_of(job_id: int, name: str, results: Sequence[tuple[Result, int]]) -> Calibration:
    """From the results that a calibration's job has so far, each with its run's id."""
    if not name.startswith(NAME_PREFIX) or any(not result.runs_on.needs_board for result, _ in results):
        raise BadInputError(f"job {job_id} is not a calibration")
    baseline = next((result for result, _ in results if result.variant == _BASELINE), None)
    rows = [_row(*each, baseline) for each in results if baseline and each[0] is not baseline]
    on_boards = [result for result, _ in results if result.board]
    boards = {result.board.probe: result.board for result in on_boards if result.board}
    errors = {
        kind: found
        for kind in ("rule", "gadget")
        if len(boards) <= 1
        and (found := [abs(row.error) for row in rows if row.kind == kind and row.error is not None])
    }
    is_measured = on_boards and all(result.provenance == "measured" for result in on_boards)
    return Calibration(
        job_id=job_id,
        profile=name.removeprefix(NAME_PREFIX),
        provenance="measured" if is_measured else "modelled",
        boards=list(boards.values()),
        rows=rows,
        mean_error={kind: round(fmean(found), 4) for kind, found in errors.items()},
        worst_error={kind: max(found) for kind, found in errors.items()},
        summaries={kind: _summary(kind, rows, errors.get(kind)) for kind in ("rule", "gadget")},
    )
