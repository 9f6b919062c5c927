"""The worker's half."""

from maskbench_core.records.metrics import Metrics
from maskbench_worker.targets.emulator import run as emulator
from toy.analyses import Found

#: So large that the numbers need more than 32 bits.
FEMTOJOULES_PER_CYCLE = 90_000_000


def conditions(run):
    return emulator.conditions(run)


def measure(run, subject):
    metrics = emulator.measure(run, subject)
    return metrics | Metrics(femtojoules=metrics.cycles * FEMTOJOULES_PER_CYCLE)


def audit(run, subject, asked):
    return Found(audit_verdict="has_symbol" if asked.forbidden in subject.image.symbols else "clean")
