"""How the notions bear on one another, and the words for what was asked of a proof."""

from collections.abc import Collection

from maskbench_core.analyses.leakage.report import MODELS
from maskbench_core.analyses.proof.report import AskedProof, Notion

_IMPLIED: dict[Notion, tuple[Notion, ...]] = {
    "probing": ("probing",),
    "ni": ("ni", "probing"),
    "sni": ("sni", "ni", "probing"),
    "pini": ("pini", "ni", "probing"),
}


def implies(stronger: Notion, weaker: Notion) -> bool:
    return weaker in _IMPLIED[stronger]


def strength(notion: Notion) -> int:
    """SNI and PINI are equal in it, though neither implies the other."""
    return len(_IMPLIED[notion])


def notion_claimed(claim: str | None) -> Notion:
    """As much of a claim as a proof decides. Any masking is meant to be probing secure."""
    return AskedProof().notion_for(claim)


def has_all(models: Collection[str]) -> bool:
    return set(MODELS) <= set(models)


def models_in_words(models: Collection[str]) -> str:
    if has_all(models):
        return "under all models"
    if set(models) == {"value"}:
        return "for values only"
    return f"under the model{'s' * (len(models) > 1)} {', '.join(models)}"
