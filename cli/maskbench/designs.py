"""Saves the Verilog of runs on the rtl target."""

import re
from collections.abc import Sequence
from pathlib import Path

from maskbench.client.connecting import connected
from maskbench.terminal import say
from maskbench_backend.models import StoredResult
from maskbench_core.catalogue.circuits import TEST_BENCH_ARTIFACT, VERILOG_ARTIFACT
from maskbench_core.errors import BadInputError
from maskbench_core.sweeps.expansion import Sweep


def prepare_folder(folder: Path, sweep: Sweep) -> None:
    if not any(spec.runs_on.is_circuit for spec in sweep.runs):
        raise BadInputError("goes with --target rtl", key="--verilog")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInputError(f"{folder} cannot be made: {error.strerror}", key="--verilog") from None


def save_designs(results: Sequence[StoredResult], folder: Path, server: str | None) -> None:
    """Each in a folder of its own, named after its case, and after its run where cases are alike."""
    taken: set[str] = set()
    designs = {each.image_hash: each for each in results if each.runs_on.is_circuit and each.status == "ok"}
    with connected(server) as client:
        for result in designs.values():
            params = "".join(f"-{name}{value}" for name, value in result.params.items())
            name = re.sub(r"[^\w-]", "_", f"{result.family}-{result.variant}-shares{result.shares}{params}")
            own = folder / (f"{name}-run{result.run_id}" if name in taken else name)
            taken.add(name)
            own.mkdir(exist_ok=True)
            for artifact in (VERILOG_ARTIFACT, TEST_BENCH_ARTIFACT):
                (own / artifact).write_bytes(client.artifact(result.run_id, artifact))
            say(f"wrote {own / VERILOG_ARTIFACT} and {TEST_BENCH_ARTIFACT}")
