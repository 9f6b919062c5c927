"""The table of analyses."""

from maskbench_core.analyses.leakage.analysis import LEAKAGE
from maskbench_core.analyses.proof.analysis import VERIFY
from maskbench_core.analyses.protocol import Analysis
from maskbench_core.extensions import added, by_name

ANALYSES: dict[str, Analysis] = by_name([LEAKAGE, VERIFY, *added("analyses")])
BADGE_FIELDS = {each.badge_field: each.badge for each in ANALYSES.values()}
