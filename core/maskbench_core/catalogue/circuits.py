"""The rtl target as data: its circuits, its limits, and the catalogue as hardware sees it."""

from maskbench_core.catalogue.manifests import Call, Family, Requirement, Variant
from maskbench_core.errors import BadInputError, unknown

AREA_NOTE = "area and depth are Yosys's counts, not figures from a 28 nm library or an FPGA vendor's tools"

MAX_HARDWARE_SHARES = 11
MAX_HARDWARE_BITS = 32
VERILOG_ARTIFACT = "design.v"
TEST_BENCH_ARTIFACT = "testbench.v"


#: The worker's generators by family and name, each with the families that it calls.
CIRCUITS: dict[str, dict[str, tuple[str, ...]]] = {
    "and": {"hpc2": ()},
    "refresh": {"ios": ()},
    "add": {"ripple-carry": ("and",), "kogge-stone": ("and",)},
    "add-modp": {"three-adders": ("add",), "carry-save": ("add", "and")},
    "a2b": {"tree": ("add",), "carry-save": ("add", "and")},
    "a2b-modp": {"tree": ("add",), "carry-save": ("add", "add-modp", "and")},
    "b2a": {"by-addition": ("a2b", "add", "refresh")},
    "b2a-modp": {"by-addition": ("a2b-modp", "add-modp", "refresh")},
}

NO_HARDWARE_FORM = "it has no hardware form"
#: The limit of a user's variant that has no sources.
ONLY_HARDWARE = Requirement(holds="0 > 1", reason="it has only a hardware form, for the rtl target")
_NO_FORM = Requirement(holds="0 > 1", reason=NO_HARDWARE_FORM)
_SHARE_COUNTS = list(range(2, MAX_HARDWARE_SHARES + 1))


def check_hardware(family: str, variant: Variant, source: str | None = None) -> None:
    """A manifest can only choose among the installed generators, so reading one runs nobody's code."""
    if variant.hardware is None:
        return
    circuits, name = CIRCUITS.get(family, {}), variant.hardware.circuit
    if name not in circuits:
        message = unknown(f"{family} circuit", name, circuits)
        raise BadInputError(message, key="hardware.circuit", source=source)
    if set(variant.hardware.calls) != set(circuits[name]):
        wanted = f"a variant of each of {', '.join(circuits[name])}" if circuits[name] else "no calls"
        raise BadInputError(f"the circuit {name} takes {wanted}", key="hardware.calls", source=source)


def check_size(shares: int, params: dict[str, int | str]) -> None:
    if shares > MAX_HARDWARE_SHARES:
        message = f"a hardware design has at most {MAX_HARDWARE_SHARES} shares, not {shares}"
        raise BadInputError(message, key="shares")
    bits = params.get("bits", 0)
    if isinstance(bits, int) and bits > MAX_HARDWARE_BITS:
        message = f"a hardware design has at most {MAX_HARDWARE_BITS} bits, not {bits}"
        raise BadInputError(message, key="params.bits")


def _variant_in_hardware(variant: Variant) -> Variant:
    form = variant.hardware
    calls = {
        family: Call(variant=name, needs="IOS" if family == "refresh" else "PINI")
        for family, name in (form.calls if form else {}).items()
    }
    limits = {"shares": _SHARE_COUNTS, "requires": []} if form else {"requires": [_NO_FORM]}
    return variant.model_copy(
        update={"calls": calls, "bindings": {}, "bindings_when": {}, "hardened": False, **limits}
    )


def family_in_hardware(family: Family) -> Family:
    """With each variant's calls and limits replaced by those of its hardware form."""
    variants = {name: _variant_in_hardware(variant) for name, variant in family.variants.items()}
    return family.model_copy(update={"variants": variants})
