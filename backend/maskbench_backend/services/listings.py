"""A run's annotated disassembly, made on demand from its artifacts."""

from itertools import groupby

from maskbench_backend.services.context import Service
from maskbench_backend.services.runs import get_artifact
from maskbench_core.analyses.profiling import PROFILE_ARTIFACT, Listing, RunProfile


def get_listing(service: Service, run_id: int) -> Listing:
    profile = RunProfile.model_validate_json(get_artifact(service, run_id, PROFILE_ARTIFACT))
    return service.annotate(get_artifact(service, run_id, "firmware.elf"), profile)


def as_text(listing: Listing) -> str:
    lines = [f"{'address':>8} {'cycles':>12} {'executions':>12}  ({listing.cycles} modelled cycles in all)"]
    for function, instructions in groupby(listing.instructions, lambda instruction: instruction.function):
        lines += ["", f"{function or '(no symbol)'}:"]
        for each in instructions:
            place = f"@ {each.file}:{each.line}" if each.file else ""
            lines.append(
                f"{each.address:08x} {each.cycles:12} {each.executions:12}  {each.text:40} {place}".rstrip()
            )
    return "\n".join(lines) + "\n"
