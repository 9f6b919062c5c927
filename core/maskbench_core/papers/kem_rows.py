"""A KEM's components, regrouped into the rows of BC22 Tables 2 and 3 and KDB22 Tables 3 to 6."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from maskbench_core.analyses.profiling import Component
from maskbench_core.model import Record
from maskbench_core.papers.published import published_for, published_rows
from maskbench_core.records.results import Result

_SAMPLER = "encryption/secret_generation/sampler"
_KDB22_PATHS = (
    "decryption",
    "decryption/arithmetic",
    "decryption/compression",
    "hash_g",
    "encryption",
    "encryption/secret_generation",
    "encryption/secret_generation/xof",
    _SAMPLER,
    "encryption/arithmetic",
)
#: By the row's name in published.csv: patterns over paths of components, which add up unless they
#: start with a minus. A * spans any number of levels.
ROWS: dict[str, dict[str, tuple[str, ...]]] = {
    "BC22": {
        "keccak": ("*/keccak",),
        "gen_matrix": ("*/gen_matrix",),
        "ntt": ("*/ntt",),
        "decompress_1": ("encryption/decompression",),
        "compress_1": ("decryption/compression",),
        "cbd_boolean": (_SAMPLER, f"-{_SAMPLER}/b2a"),
        "cbd_b2a": (f"{_SAMPLER}/b2a",),
        "compress_10": ("*/compare_u", "-*/compare_u/all_ones_test"),
        "compress_4": ("*/compare_v", "-*/compare_v/all_ones_test"),
        "bitslice_transposition": ("*/transposition",),
    },
    "KDB22": {
        **{path: (path,) for path in _KDB22_PATHS},
        "encryption/comparison": ("encryption/comparison", "encryption/compression"),
        "other": ("key_refresh", "key_derivation", "other"),
    },
}


class PublishedComponent(Record):
    """One row of a paper's table, for the same work as a result."""

    source: str
    table: str
    component: str
    #: `cycles` or `random_bytes`.
    metric: str
    published: float
    #: The result's figure for that row.
    value: int


def _by_path(components: Sequence[Component], prefix: str = "") -> Iterator[tuple[str, Component]]:
    for component in components:
        yield prefix + component.name, component
        yield from _by_path(component.parts, f"{prefix}{component.name}/")


def paper_rows(components: Sequence[Component], source: str, metric: str = "cycles") -> dict[str, int]:
    """`metric` for each row of the tables of `source`, a key of ROWS."""
    costs = {path: int(getattr(component, metric)) for path, component in _by_path(components)}

    def term(pattern: str) -> int:
        total = sum(cost for path, cost in costs.items() if fnmatchcase(path, pattern.removeprefix("-")))
        return -total if pattern.startswith("-") else total

    return {row: sum(map(term, patterns)) for row, patterns in ROWS[source].items()}


def published_components(result: Result) -> list[PublishedComponent]:
    """The other rows of each table that has a total for this result."""
    found = []
    for total in published_for(result):
        if total.source not in ROWS or not result.components or result.unmasked_cycles is None:
            continue
        if total.metric not in ("cycles", "random_bytes"):
            continue
        ours = paper_rows(result.components, total.source, total.metric)
        column = (total.source, total.table, total.metric, str(result.shares))
        found += [
            PublishedComponent(
                source=row.source,
                table=row.table,
                component=row.component,
                metric=row.metric,
                published=row.value,
                value=ours[row.component],
            )
            for row in published_rows()
            if (row.source, row.table, row.metric, row.shares) == column and row.component in ours
        ]
    return found
