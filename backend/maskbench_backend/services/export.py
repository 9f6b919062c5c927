"""Results as CSV or JSON, streamed."""

import csv
import io
import json
from collections.abc import Iterable, Iterator

from maskbench_backend.models import StoredResult

#: These keep their places, and any other field comes after them.
_FIRST = """
run_id job_id family variant shares order params bindings workload profile rng target toolchain flags seed
claim claim_note hardened status provenance cycles cycles_min cycles_max cycle_samples instructions
rng_wait_cycles random_bytes random_draws_mod_q random_bytes_mod_q stack_bytes code_bytes static_ram_bytes
components unmasked_cycles overhead keygen_cycles encaps_cycles key_check_cycles public_key_check_cycles
vectors_passed error toolchain_version model_version image_hash profile_hash clock_hz flash_wait_states
data_bank stack_bank validated notes returned output verdict max_t threshold traces leakage finished_at
reused reused_from fingerprint badge latency random_bits flip_flops luts cells logic_depth model_error
modelled board partial covers origin median_random_bytes
"""
COLUMNS = tuple(dict.fromkeys((*_FIRST.split(), *StoredResult.model_fields)))
# A spreadsheet reads a cell that starts with one of these as a formula, also in full width.
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def _cell(name: str, value: object) -> object:
    if isinstance(value, dict) and name in ("params", "bindings"):
        value = " ".join(f"{key}={item}" for key, item in value.items())
    elif isinstance(value, list) and name == "flags":
        value = " ".join(value)
    elif isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if isinstance(value, str) and (
        value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))
    ):
        return f"'{value}"
    return value


def as_csv(batches: Iterable[list[StoredResult]]) -> Iterator[bytes]:
    yield (",".join(COLUMNS) + "\r\n").encode()
    for batch in batches:
        text = io.StringIO()
        # Quoted, so that a spreadsheet that splits at semicolons finds no formula inside a cell either.
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        for result in batch:
            fields = result.model_dump(mode="json")
            writer.writerow([_cell(name, fields[name]) for name in COLUMNS])
        yield text.getvalue().encode()


def as_json(batches: Iterable[list[StoredResult]]) -> Iterator[bytes]:
    yield b"["
    separator = "\n"
    for batch in filter(None, batches):
        yield (separator + ",\n".join(result.model_dump_json() for result in batch)).encode()
        separator = ",\n"
    yield b"\n]\n"
