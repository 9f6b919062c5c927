from maskbench_core.analyses.protocol import Analysis
from maskbench_core.model import Document, Record


class Options(Document):
    forbidden: str = "debug"


class Asked(Record):
    forbidden: str


class Found(Record):
    audit_verdict: str | None = None


AUDIT = Analysis(
    name="audit",
    title="an audit",
    options=Options,
    asked=Asked,
    fields=Found,
    verdict_field="audit_verdict",
    failing=("has_symbol",),
    assessors={"meter": "toy.work:audit", "emulator": "toy.work:audit"},
    badge_field="audit_badge",
    needs_secrets=False,
)
ROWS = [AUDIT]
