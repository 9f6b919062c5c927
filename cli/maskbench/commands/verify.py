"""`maskbench verify`."""

from typing import Annotated

from maskbench.analysing import run_analysed
from maskbench.options import (
    ONLY_OF_RUN,
    CallOptions,
    Several,
    SweepOptions,
    Text,
    option,
    secret_keys,
    with_option_groups,
)
from maskbench.runners import finish
from maskbench.views.proof_tables import print_proofs
from maskbench_core.analyses.proof.analysis import VERIFY


@with_option_groups(without=ONLY_OF_RUN)
def command(
    options: SweepOptions,
    call: CallOptions,
    notion: Annotated[
        Text, option("--notion", "probing|ni|sni|pini", "Default: the variant's claim, or else probing.")
    ] = None,
    order: Annotated[
        Text, option("--order", "T", "How many probes, unlike --orders. Default: the shares, less one.")
    ] = None,
    models: Annotated[
        Several,
        option("--models", "M,N", "value, register, operand, result, load, store, memory. Default: all."),
    ] = None,
    outputs: Annotated[
        Several,
        option(
            "--output",
            "SYMBOL[:MASKING[:WORDS]]",
            "For sni and pini of your own code: a variable with a masked result, written as for --secret.",
        ),
    ] = None,
    public: Annotated[Several, option("--public", "A,B", "Variables that end up holding no secret.")] = None,
    max_seconds: Annotated[
        Text, option("--max-seconds", "N", "A search that would take longer ends unknown. Default: 300.")
    ] = None,
) -> None:
    typed = {
        "notion": notion,
        "order": order,
        "models": models or None,
        "outputs": [secret_keys(each, "--output") for each in outputs] if outputs else None,
        "public": public or None,
        "max_seconds": max_seconds,
    }
    if report := run_analysed(VERIFY, options, call, typed, print_proofs):
        finish(report)
