"""The families, and the variants of one."""

from maskbench.terminal import Column, print_line, print_table
from maskbench_core.analyses.proof.badges import claim_in_words
from maskbench_core.catalogue.manifests import Family, Variant
from maskbench_core.reading.values import compact
from maskbench_core.resources import bench_configs_dir


def _marked(variant: Variant) -> str:
    return variant.name + "*" * bool(variant.hardware)


def _claim(variant: Variant) -> str | None:
    return "none" if variant.notion == "none" else claim_in_words(variant.notion)


def print_families(families: list[Family]) -> None:
    print_table(
        [
            Column("family", [family.name for family in families]),
            Column("what it does", [family.title for family in families], optional=True),
            Column("variants", [", ".join(map(_marked, family.variants.values())) for family in families]),
        ]
    )
    print_line("* has a hardware form too, for --target rtl.", "dim")
    print_line(
        "\nReady configs: " + ", ".join(sorted(path.stem for path in bench_configs_dir().glob("*.toml")))
    )
    print_line("`maskbench list FAMILY` describes the variants; `maskbench run FAMILY` measures them.", "dim")


def print_family(family: Family) -> None:
    print_line(f"{family.name}: {family.title}", "bold")
    print_line(family.description)
    for name, parameter in family.params.items():
        allowed = ", ".join(parameter.choices) or f"{parameter.min} to {parameter.max}"
        print_line(f"  --set {name}={parameter.default}  {parameter.description} ({allowed})")
    for variant in family.variants.values():
        print_line(f"\n{variant.name}: {variant.title}", "bold")
        calls = ", ".join(f"{name}={call.variant}" for name, call in variant.calls.items())
        facts = {
            "source": f"{', '.join(variant.citations)}; {variant.algorithm}",
            "claim": f"{_claim(variant)}{', hardened' * variant.hardened}. {variant.notion_note}",
            "shares": compact(variant.shares),
            "limits": "; ".join(each.reason for each in variant.requires),
            "calls": calls,
            "rtl": variant.hardware and variant.hardware.summary,
            "choose": variant.choose_when,
        }
        for label, fact in facts.items():
            if fact:
                print_line(f"  {label:<7}{fact}".rstrip())
    print_line(f"\nA claim is the source's. `maskbench verify {family.name}` decides it for an image.", "dim")
