"""What a leakage test calls in an image, with which inputs, and which part of the call it traces."""

from dataclasses import dataclass, field
from pkgutil import resolve_name
from random import Random

import numpy as np

from maskbench_core.analyses.leakage.report import AskedTest
from maskbench_core.errors import BadInputError, blaming, unknown
from maskbench_core.records.specs import RunSpec
from maskbench_core.workloads import dealing
from maskbench_core.workloads.workload import MEASURED_OPERATION
from maskbench_worker.analyses.protocol import CannotAssessError
from maskbench_worker.image.elf import Image, Symbol
from maskbench_worker.image.names import function_address
from maskbench_worker.subjects.call_inputs import Addresses, PlacedInputs, sized_in_ram
from maskbench_worker.subjects.subject import Built, Loaded

_PRNG_STATE = "mb_prng_state"


@dataclass(frozen=True)
class Scene:
    entry: int
    traced_entry: int
    secrets: dealing.Secrets
    #: Of the user's secrets, by name. Any other starts at the symbol of its name.
    scattered: dict[str, Addresses] = field(default_factory=dict)
    #: They get fresh bytes in every trace, or zeros.
    masks: list[Symbol] = field(default_factory=list)
    setup: int | None = None
    arguments: list[int] = field(default_factory=list)
    public_functions: list[int] = field(default_factory=list)
    public_symbols: list[Symbol] = field(default_factory=list)
    #: Whether the image has our start-up code, and its call returns 0 where it is right.
    is_ours: bool = True

    def addresses(self, name: str, size: int, image: Image) -> Addresses:
        if name in self.scattered:
            return self.scattered[name]
        return np.arange(size, dtype=np.uint32) + np.uint32(image.symbols[name].address)


def scene_of(spec: RunSpec, test: AskedTest, loaded: Loaded) -> Scene:
    image, inputs = loaded.image, PlacedInputs.of(spec, loaded) if spec.call_inputs else None
    called = spec.own_code.function if spec.own_code else spec.prebuilt.call if spec.prebuilt else None
    entry = function_address(image, called or MEASURED_OPERATION)
    with blaming("leakage.within"):
        traced_entry = _function(image, test.within) if test.within else entry
    with blaming("leakage.public"):
        functions, symbols = _public(test, loaded)
        if {entry, traced_entry} & {*functions}:
            raise BadInputError("names the very function that is tested, so that nothing would be")
    ours = [image.symbols[_PRNG_STATE]] if _PRNG_STATE in image.symbols and not spec.prebuilt else []
    if inputs is None:
        return Scene(
            entry, traced_entry, _of_the_workload(spec, loaded), {}, ours, None, [], functions, symbols
        )
    return Scene(
        entry,
        traced_entry,
        dealing.of_own_code(list(inputs.secrets), spec.shares),
        {secret.name: addresses for secret, addresses in inputs.secrets.items()},
        [*ours, *inputs.masks],
        inputs.setup,
        inputs.arguments,
        functions,
        symbols,
        is_ours=not spec.prebuilt,
    )


def _of_the_workload(spec: RunSpec, loaded: Loaded) -> dealing.Secrets:
    assert isinstance(loaded, Built)
    subject = loaded.subject
    secrets_of = resolve_name(subject.scheme.secrets) if subject.scheme else dealing.of_workload
    secrets: dealing.Secrets | None = secrets_of(subject.workload, Random(f"leakage {spec.seed}"))
    if secrets is None:
        raise CannotAssessError(f"the reference of {spec.family} does not say what its secrets are")
    return secrets


def _forms(image: Image, name: str) -> dict[str, int]:
    """A gadget's bound name, such as `mb_and__isw`, and a compiler's copies, such as `f.isra.0`."""
    code = (each for each in image.all_symbols if each.is_code)
    return {each.name: each.address for each in code if each.name.startswith((f"{name}__", f"{name}."))}


def _function(image: Image, name: str) -> int:
    forms = _forms(image, name)
    if name in image.symbols or name.lower().startswith("0x"):
        return function_address(image, name)
    if len(forms) != 1:
        others = forms or [each.name for each in image.all_symbols if each.is_code]
        raise BadInputError(
            f"{unknown('function', name, others)}; one that is inlined cannot be traced apart"
        )
    return next(iter(forms.values()))


def _public(test: AskedTest, loaded: Loaded) -> tuple[list[int], list[Symbol]]:
    image, functions, symbols = loaded.image, [], []
    for name in test.public:
        forms = list(_forms(image, name).values())
        if name in image.symbols and not image.symbols[name].is_code:
            symbols.append(sized_in_ram(name, loaded))
        elif name in image.symbols or name.lower().startswith("0x"):
            functions += [function_address(image, name), *forms]
        elif forms:
            functions += forms
        else:
            missing = unknown("function or variable", name, image.symbols)
            raise BadInputError(
                f"{missing.removesuffix('?')}. In place of a function that is inlined, "
                "name the variable that it fills"
            )
    if symbols and test.classes == "fixed-fixed":
        raise BadInputError(
            "a variable can be public only with the classes fixed-random, which tell it from a secret"
        )
    return functions, symbols
