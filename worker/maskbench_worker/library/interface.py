"""The two files that a library's user reads: its public header and its README."""

import re
import textwrap
from collections.abc import Mapping
from importlib.metadata import version
from string import Template

from maskbench_core.catalogue.bindings import Node
from maskbench_core.chips.profiles import Profile
from maskbench_core.records.hardening import TESTED_BUILDS, why_not_hardened
from maskbench_core.records.specs import RunSpec, ToolchainName
from maskbench_core.resources import firmware_dir
from maskbench_core.sweeps.library import LibraryOptions
from maskbench_core.workloads.schemes import SchemeKind, scheme_of
from maskbench_worker.build.plan import Plan
from maskbench_worker.fingerprint import fingerprint
from maskbench_worker.library.sources import read

_COMPILERS = {"gcc": "arm-none-eabi-gcc", "clang": "clang --target=thumbv7em-none-eabihf"}
_CORE = "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16"
#: The build that is measured has these too. The library is right without them.
_AS_MEASURED = ("-ffreestanding", "-ffunction-sections", "-falign-functions=4")


def c_name(text: str) -> str:
    return re.sub(r"\W", "_", text, flags=re.ASCII)


def header_name(spec: RunSpec) -> str:
    return f"masked_{c_name(spec.family)}.h"


def compiler_flags(plan: Plan) -> list[str]:
    """The plan's, without defines and warnings. The system's units have a level of their own."""
    units = (unit for unit in plan.units if not unit.is_system)
    flags = (flag for unit in units for flag in unit.flags if not flag.startswith(("-D", "-W", "-std")))
    return [*dict.fromkeys(flags), *_AS_MEASURED]


def _command(plan: Plan, toolchain: ToolchainName) -> str:
    return f"{_COMPILERS[toolchain]} {_CORE} \\\n    {' '.join(compiler_flags(plan))} -c src/*.[cS]"


def _template(name: str) -> str:
    return read(firmware_dir() / "export" / f"{name}.h.in")


def _gadget_declarations(node: Node, constants: Mapping[str, str]) -> str:
    """The family's own header, without its guard and includes."""
    texts = (read(path) for path in sorted(node.family.folder.glob("*.h")))
    text = next(
        text for text in texts if re.search(rf"^\w.*\b{node.family.symbols[0]}\(", text, re.MULTILINE)
    )
    text = re.sub(r"#ifndef (\w+)\n#define \1\n|#include .*\n|#endif\s*\Z", "", text)
    text = re.sub(r"\brestrict\b", "__restrict", text.replace("NSHARES", "MB_SHARES"))
    settings = "".join(f"#define {name} {value}\n" for name, value in constants.items())
    return f"{settings}\n{_template('gadget')}\n{text}"


def _scheme_declarations(node: Node, scheme: SchemeKind) -> str:
    sizes = node.scope | {"masked_key_bytes": scheme.masked_key_bytes(node.family, node.shares)}
    return Template("".join(map(_template, scheme.header_templates(node.family)))).substitute(sizes)


def public_header(spec: RunSpec, node: Node, options: LibraryOptions, constants: Mapping[str, str]) -> str:
    scheme = scheme_of(node.family)
    declarations = _scheme_declarations(node, scheme) if scheme else _gadget_declarations(node, constants)
    text = f"""\
/* {node.family.title}: {spec.variant} at {_shares(spec)}. README.md says how to build it. */
#ifndef MB_PUBLIC_H
#define MB_PUBLIC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

{_template("hook") if options.masks == "hook" else ""}
#define MB_SHARES {spec.shares}
{declarations}
#ifdef __cplusplus
}}
#endif

#endif
"""
    return re.sub(r"\n{3,}", "\n\n", text)


def _shares(spec: RunSpec) -> str:
    return f"{spec.shares} shares (order {spec.order})" if spec.order else "1 share (unmasked)"


def _pairs(table: Mapping[str, object]) -> str:
    return ", ".join(f"`{key}={value}`" for key, value in table.items()) or "none"


def readme(spec: RunSpec, node: Node, plan: Plan, options: LibraryOptions, profile: Profile) -> str:
    generator = (
        "Masks come from the generator of the STM32L4+ or STM32F4, which the code polls inline. "
        "A word that reads as zero is drawn again."
        if profile.rng_may_read_zero
        else "Masks come from the generator of the STM32F4, which the code polls inline. Do not run it on an "
        "STM32L4+, whose failed reads give zero: export it for the profile `stm32l4r5` instead."
    )
    masks = (
        "Define `mb_random_word()`, which supplies every mask. Your function sees the registers of masked "
        "code and may spill them, so a leakage test of the benchmark says nothing about this build."
        if options.masks == "hook"
        else f"{generator} Clock the generator and set RNGEN before the first call. "
        "While it reports an error, the call waits."
    )
    needs = (
        "It has no start-up code and needs no linker script. From your C library it takes `memcpy`, `memset` "
        "and `memcmp`. Enable the FPU first, since assembly keeps values in its registers. "
        "`-Wl,--gc-sections` drops the functions that you do not call. Do not use `-flto`."
    )
    caveat = (
        "A claim is about the algorithm. Only the binary that you ship can be tested for leakage, "
        "and another compiler or other flags give another binary."
    )
    if spec.params:
        caveat += " It was exported for the parameters above, and other arguments may be beyond its limits."
    if not spec.hardened:
        hardened = f"no: {why_not_hardened(spec)}" if node.hardened() else "no"
    elif options.masks == "hook":
        hardened = "no: the variant has its washes, but the calls of your hook have none"
    else:
        hardened = f"only when built as tested: with {TESTED_BUILDS}, and the flags above"
    paragraphs = "\n\n".join(
        textwrap.fill(text, 100, break_on_hyphens=False) for text in (needs, masks, caveat)
    )
    return f"""\
# {node.family.title}, masked for the Cortex-M4

`{header_name(spec)}` is the whole interface. Compile the library with either command, and link the objects.

```sh
{_command(plan, "gcc")}

{_command(plan, "clang")}
```

| | |
|---|---|
| Variant | `{spec.variant}`: {node.variant.title} |
| Masking | {_shares(spec)} |
| Parameters | {_pairs(spec.params)} |
| Bindings | {_pairs(spec.bindings)} |
| Claimed notion | {spec.claim or f"none: {spec.claim_note}"} |
| Hardened against transitions | {hardened} |
| Exported by | maskbench {version("maskbench")}, fingerprint `{fingerprint()}` |

{paragraphs}
"""
