"""The options that several commands share. It imports nothing slow, so that help comes at once."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from maskbench_core.errors import BadInputError

Command = Callable[..., None]


def option(name: str, metavar: str, meaning: str) -> Any:
    return Option(name, metavar=metavar, help=meaning, show_default=False)


def with_option_groups(*, without: Sequence[str] = ()) -> Callable[[Command], Command]:
    """A parameter whose type is a dataclass stands for the options that are its fields."""

    def decorate(command: Command) -> Command:
        own = inspect.signature(command).parameters
        groups: dict[str, Any] = {
            name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)
        }
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}

        def gather(**given: Any) -> None:
            for name, group in groups.items():
                given[name] = group(**{key: given.pop(key) for key in members[name] if key in given})
            command(**given)

        flat = [
            each.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, parameter in own.items()
            for each in members.get(name, {name: parameter}).values()
            if each.name not in without
        ]
        gather.__name__, gather.__doc__ = command.__name__, command.__doc__
        gather.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
        gather.__annotations__ = {each.name: each.annotation for each in flat}
        return gather

    return decorate


def assignments(option: str, typed: Sequence[str] | None) -> dict[str, list[str]]:
    """`KEY=V1,V2`, repeated, as a table."""
    table: dict[str, list[str]] = {}
    for assignment in typed or []:
        key, equals, value = assignment.partition("=")
        if not (equals and key.strip()):
            raise BadInputError(f"expected NAME=VALUE, not {assignment!r}", key=option)
        table.setdefault(key.strip().lower(), []).append(value)
    return table


def macros(typed: Sequence[str] | None) -> dict[str, str | list[str]]:
    """As a compiler reads -D: a name alone is 1. A name that is repeated is swept."""
    table: dict[str, list[str]] = {}
    for name, equals, value in (each.partition("=") for each in typed or []):
        table.setdefault(name.strip(), []).append(value if equals else "1")
    return {name: given if len(given) > 1 else given[0] for name, given in table.items()}


Text = str | None
Several = list[str] | None
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]
OnlyJson = Annotated[bool, Option("--json", help="Print only JSON.")]
Server = Annotated[Text, Option(metavar="URL", help="Use a running service, with MASKBENCH_TOKEN.")]
StoreServer = Annotated[Text, Option(metavar="URL", help="Use this server, not the local store.")]
Probes = Annotated[
    Several, option("--probe", "ID[=PROFILE]", "A board that may be overwritten. Default: MASKBENCH_PROBES.")
]
RunId = Annotated[int, Argument(metavar="RUN", min=0, max=1 << 53)]
Workers = Annotated[int | None, Option(min=1, max=1024, help="Runs at once. Default: one a core.")]
Repo = Annotated[
    Path, Option("--repo", metavar="DIR", help="The repository. Default: this one.", show_default=False)
]
ConfigFile = Annotated[
    Path | None,
    Option(
        "--config",
        metavar="FILE|FOLDER",
        help="A config, also outside the repository, or a scheme folder. Default: maskbench.toml.",
    ),
]
AllowNoBaseline = Annotated[
    bool, Option("--allow-no-baseline", help="Exit 0, not 3, where a case has nothing to compare with.")
]


def secret_keys(typed: str, option: str = "--secret") -> dict[str, str | bool]:
    """`SYMBOL[:MASKING[:WORDS]]`, and then any other key of a secret as `:KEY=VALUE` or `:interleaved`."""
    keys: dict[str, str | bool] = {}
    positions = iter(("symbol", "masking", "words"))
    for index, part in enumerate(each.strip() for each in typed.split(":")):
        name, equals, value = part.partition("=")
        if equals or (index and name.lower() == "interleaved"):
            keys[name.strip().lower().replace("-", "_")] = value.strip() if equals else True
        elif (key := next(positions, None)) is None:
            raise BadInputError(f"expected KEY=VALUE, such as bits=8, not {part!r}", key=option)
        elif part:
            keys[key] = part
    return keys


@dataclass(frozen=True)
class CallOptions:
    call: Annotated[Text, option("--call", "SYMBOL", "In an ELF, the function or address to call.")] = None
    arguments: Annotated[
        Several,
        option("--arguments", "A,B", "In an ELF, up to four: numbers, or symbols for their addresses."),
    ] = None
    secrets: Annotated[
        Several,
        option(
            "--secret",
            "SYMBOL[:MASKING[:WORDS]]",
            "A variable that gets fresh shares. Keys may follow: key:boolean:16:bits=8:interleaved.",
        ),
    ] = None
    setup: Annotated[
        Text, option("--setup", "FUNCTION", "Runs once the secrets are dealt, neither timed nor traced.")
    ] = None
    masks: Annotated[Several, option("--masks", "A,B", "Variables that get fresh random bytes.")] = None

    def config_keys(self) -> dict[str, Any]:
        return asdict(self) | {"secrets": [secret_keys(each) for each in self.secrets or []]}


#: What a command that analyses a sweep leaves out of `SweepOptions`.
ONLY_OF_RUN = ("vectors", "verilog", "components")


@dataclass(frozen=True)
class SweepOptions:
    what: Annotated[
        str,
        Argument(
            metavar="CONFIG.toml|FAMILY|FOLDER|ELF",
            help="A config, the name of a ready one, a family, a folder of pqm4 or PQClean, or an image.",
        ),
    ]
    more_folders: Annotated[
        Several, Argument(metavar="[FOLDER]...", help="Further such folders.", show_default=False)
    ] = None
    variants: Annotated[Several, option("--variant", "A,B", "Default: all.")] = None
    shares: Annotated[Several, option("--shares", "2-4", "Default: 2-4.")] = None
    orders: Annotated[Several, option("--orders", "1-3", "The same as shares, less one.")] = None
    params: Annotated[Several, option("--set", "KEY=V1,V2", "A parameter, such as bits=8,16.")] = None
    bindings: Annotated[Several, option("--bind", "FAMILY=VARIANT", "What serves a called family.")] = None
    defines: Annotated[
        Several,
        option("--define", "NAME=VALUE", "A macro, for a scheme folder or a function. Repeat it to sweep."),
    ] = None
    repo: Annotated[
        Path | None, option("--repo", "DIR", "The repository that a config outside it names files of.")
    ] = None
    variant_folders: Annotated[
        Several, option("--variant-folder", "DIR", "Your own variant, which joins its family.")
    ] = None
    profile: Annotated[Several, option("--profile", "P", "A chip or a profile file. Default: stm32l4r5.")] = (
        None
    )
    rng: Annotated[Several, option("--rng", "R", "trng (default), free, prng, zero or cycles per word.")] = (
        None
    )
    toolchain: Annotated[Several, option("--toolchain", "gcc|clang", "Default: gcc if it is on PATH.")] = None
    target: Annotated[Several, option("--target", "T", "Default: emulator.")] = None
    probes: Probes = None
    repeats: Annotated[Text, option("--repeats", "N", "Timed calls on a board. Default: 9.")] = None
    opt: Annotated[
        Several, option("--opt", "O2,O3", "Optimisation levels. Default: O2, and O3 for scheme folders.")
    ] = None
    flags: Annotated[Several, option("--flags", "FLAG", "Further compiler flags.")] = None
    seed: Annotated[Several, option("--seed", "N", "Decides inputs and masks. Default: 1.")] = None
    max_cycles: Annotated[Text, option("--max-cycles", "N", "When a call counts as endless.")] = None
    vectors: Annotated[Text, option("--vectors", "FILE", "Known answers to run through a scheme.")] = None
    synthesis: Annotated[
        bool | None,
        Option(help="On the rtl target, whether Yosys gives the area. Default: yes.", show_default=False),
    ] = None
    verilog: Annotated[
        Path | None, option("--verilog", "DIR", "On the rtl target, save each design and its test bench.")
    ] = None
    components: Annotated[bool, Option("--components", help="Also show each run's components.")] = False
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs, and run nothing.")] = False
    as_json: AsJson = False
    workers: Workers = None
    server: Server = None
    priority: Annotated[int, Option(min=-100, max=100, help="On a server, higher goes first.")] = 0
    force: Annotated[bool, Option("--force", help="On a server, reuse no earlier result.")] = False

    def of_the_job(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("server", "workers", "priority", "force")}

    def config_keys(self) -> dict[str, Any]:
        others = {"what", "probes", "verilog", "components", "dry_run", "as_json", *self.of_the_job()}
        tables = {
            "params": assignments("--set", self.params),
            "bindings": assignments("--bind", self.bindings),
            "defines": macros(self.defines),
        }
        return {key: value for key, value in asdict(self).items() if key not in others} | tables
