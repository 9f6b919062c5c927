"""The rows of `setups`, each of which is one case in one environment."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, column, exists, select, table

from maskbench_backend.models import Setup, UsersCode
from maskbench_backend.store.database import insert_new, storable
from maskbench_backend.store.tables import setups
from maskbench_core.chips.profiles import is_edited
from maskbench_core.records.results import Result
from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.origins import code_names

SETUP_FIELDS = set(Setup.model_fields) - {"code", "profile_file"}
_COLUMNS_OF_0013 = """
id family variant shares params bindings flags workload profile rng target toolchain toolchain_version
model_version provenance seed claim hardened of_a_commit axes
"""
_BATCH = 200


def _digest(value: object) -> bytes:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest()


def as_lines(items: Sequence[str]) -> str:
    return "".join(f"\n{item}" for item in items) + "\n"


def _is_of_a_commit(spec: RunSpec) -> bool:
    return bool(spec.tracked or spec.firmware)


def users_code(spec: RunSpec) -> UsersCode | None:
    """None for the catalogue, and for a commit, whose project tells its versions apart."""
    inputs = (spec.profile_file, spec.vectors)
    files = {name: digest for name, digest in spec.files.items() if name not in inputs}
    if not files or _is_of_a_commit(spec):
        return None
    names = tuple(name for name in code_names(spec) if name != spec.vectors)
    return UsersCode(names=names, digest=_digest(files).hex()[:16])


def setup_row(spec: RunSpec, result: Result) -> dict[str, Any]:
    code = own.model_dump() if (own := users_code(spec)) else None
    axes = result.model_dump(mode="json", include=SETUP_FIELDS) | {
        "code": code,
        "profile_file": spec.profile_file,
    }
    # Defaults are left out, so that a new axis changes no id. Two files of one name are two chips.
    identity = [
        result.model_dump(mode="json", include=SETUP_FIELDS, exclude_defaults=True),
        spec.files.get(spec.profile_file or ""),
        *["of a commit"] * _is_of_a_commit(spec),
        *filter(None, [code, spec.profile_file]),
    ]
    row = {name: value for name, value in axes.items() if name in setups.c} | {
        "id": int.from_bytes(_digest(identity)[:8]) >> 1,
        "params": as_lines([f"{key}={value}" for key, value in sorted(result.params.items())]),
        "bindings": as_lines([f"{key}={value}" for key, value in sorted(result.bindings.items())]),
        "flags": as_lines(result.flags),
        "of_a_commit": _is_of_a_commit(spec),
        "axes": json.dumps(axes, separators=(",", ":")),
    }
    return {name: storable(value) if isinstance(value, str) else value for name, value in row.items()}


def separate_users_files(connection: Connection) -> None:
    """For results from before schema 0013, whose setups did not say what code or profile the user gave."""
    runs = table("runs", column("id"), column("spec"), column("result"))
    results = table("results", column("run_id"), column("setup_id"))
    then = table("setups", *map(column, _COLUMNS_OF_0013.split()))
    found = select(runs.c.id).where(runs.c.spec.contains('"files":{"'), runs.c.result.is_not(None))
    ids = connection.scalars(found).all()
    for start in range(0, len(ids), _BATCH):
        for run in connection.execute(select(runs).where(runs.c.id.in_(ids[start : start + _BATCH]))).all():
            spec, result = RunSpec.model_validate_json(run.spec), Result.model_validate_json(run.result)
            if spec.profile_file and result.profile_hash and is_edited(spec.profile, result.profile_hash):
                result = result.model_copy(update={"edited_profile": True})
            elif not (spec.profile_file or users_code(spec)):
                continue
            row = setup_row(spec, result)
            connection.execute(insert_new(connection, then), {name: row[name] for name in then.c.keys()})  # noqa: SIM118
            connection.execute(results.update().values(setup_id=row["id"]).where(results.c.run_id == run.id))
    connection.execute(then.delete().where(~exists().where(results.c.setup_id == then.c.id)))
