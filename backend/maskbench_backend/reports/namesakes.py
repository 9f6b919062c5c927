"""Labels the points of a plot by what differs, where their names alone would put them on one line."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from maskbench_backend.models import UsersCode
from maskbench_backend.reports.arrange import grouped
from maskbench_backend.reports.labels import subject_of
from maskbench_backend.reports.wording import jobs_named
from maskbench_core.records.metrics import METRICS
from maskbench_core.records.targets import target_named
from maskbench_core.sweeps.origins import distinctive, origin_label

#: The fields of a `Point`, and its `image_hash`.
RawPoint = dict[str, Any]
_CATALOGUE = UsersCode(names=(), digest="")


def _code(point: RawPoint) -> UsersCode:
    return point["code"] or _CATALOGUE


def _name(point: RawPoint) -> tuple[object, ...]:
    """A variant's circuit is made from other files than its firmware."""
    return point["family"], point["variant"], target_named(point["target"]).is_circuit


def _relabel(point: RawPoint, **changes: str) -> None:
    at = {name: value for name, value in (point["labels"].at | changes).items() if value}
    point["labels"] = point["labels"].model_copy(update={"at": at, "subject": subject_of(at)})


def _note(point: RawPoint, note: str) -> None:
    point["labels"] = point["labels"].model_copy(update={"note": note})


def _repeats(points: Sequence[RawPoint]) -> list[list[RawPoint]]:
    """The groups that a figure would draw in one place."""
    places = grouped(points, lambda each: frozenset(each["labels"].at.items()))
    return [same for same in places.values() if same[1:]]


def newest_versions(points: Sequence[RawPoint]) -> list[RawPoint]:
    """Of a user's files that were edited between runs, only the last contents. Points come oldest first."""
    superseded: set[int] = set()
    own = (each for each in points if each["code"])
    for same in grouped(own, lambda each: (_name(each), each["code"].names)).values():
        if earlier := [each for each in same if each["code"] != same[-1]["code"]]:
            superseded |= {each["run_id"] for each in earlier}
            jobs = jobs_named(each["job_id"] for each in earlier)
            for each in same:
                _note(
                    each, f"Left out: versions of {each['variant']} other than the last to run, from {jobs}."
                )
    return [each for each in points if each["run_id"] not in superseded]


def _name_profiles(points: Sequence[RawPoint]) -> None:
    """Two profiles of one name are two chips. That is said of the profile, whatever a job's origins say."""
    for point in (each for each in points if each["origin"] and each["profile_file"]):
        _relabel(point, origin=point["origin"].removesuffix(point["profile_file"]).strip())
    for name, alike in grouped(points, lambda each: each["labels"].at.get("profile")).items():
        chips = grouped(alike, lambda each: each["profile_hash"] or "")
        files = {digest: same[0]["profile_file"] for digest, same in chips.items()}
        are_told_by_files = all(files.values()) and len(set(files.values())) == len(files)
        for digest, same in chips.items() if name and len(chips) > 1 else ():
            for point in same:
                _relabel(
                    point,
                    profile=f"{name} in {files[digest]}" if are_told_by_files else f"{name} #{digest[:6]}",
                )


def _name_code(points: list[RawPoint]) -> None:
    """A job's origins tell apart only its own runs. These points have one variant and the same bindings."""
    codes = grouped(points, _code)
    is_one_job = len({each["job_id"] for each in points}) == 1
    if len(codes) == 1 or (is_one_job and len({each["labels"].subject for each in points}) >= len(codes)):
        return
    versions = Counter(code.names for code in codes)
    all_names = list(versions)
    differences = dict(zip(all_names, distinctive(all_names, lambda _: None, tuple), strict=True))
    for code, alike in codes.items():
        job = [f"job {alike[0]['job_id']}"] * (versions[code.names] > 1)
        for point in alike:
            _relabel(point, origin=", ".join(filter(None, [origin_label(differences[code.names]), *job])))


def _name_jobs(points: list[RawPoint]) -> None:
    """One case with two images, as before and after a change to maskbench's firmware."""
    if any(
        len({each["image_hash"] for each in same}) > 1 and same[0]["job_id"] != same[-1]["job_id"]
        for same in _repeats(points)
    ):
        for point in points:
            parts = point["labels"].at.get("origin"), f"job {point['job_id']}"
            _relabel(point, origin=", ".join(filter(None, parts)))


def tell_apart(points: Sequence[RawPoint], may_repeat: bool) -> None:
    """Points come oldest first. What still cannot be told apart is drawn once, and says so if it matters."""
    _name_profiles(points)
    own = {each["variant"] for each in points if each["code"]}
    suspects = [each for each in points if may_repeat or each["variant"] in own]
    subjects = grouped(suspects, lambda each: (_name(each), each["labels"].at.get("bindings")))
    for alike in subjects.values():
        _name_code(alike)
        for same in grouped(alike, lambda each: each["labels"].subject).values():
            _name_jobs(same)
    for *earlier, newest in _repeats(suspects):
        if any(each[name] != newest[name] for each in earlier for name in METRICS):
            subject = newest["labels"].subject
            _note(newest, f"Left out: earlier runs of {subject} that gave other numbers for the same case.")
