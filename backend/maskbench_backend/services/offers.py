"""What the form can offer for a config that is still being written."""

from collections.abc import Iterator, Mapping
from itertools import islice, product
from typing import NamedTuple

from maskbench_core.catalogue.bindings import Node, applies, with_defaults
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.catalogue.manifests import Variant
from maskbench_core.catalogue.own import OwnCatalogue, own_catalogue
from maskbench_core.model import Record
from maskbench_core.reading.limits import MAX_RUNS
from maskbench_core.reading.values import unique
from maskbench_core.records.targets import TARGETS
from maskbench_core.sweeps.config import Bench, Config
from maskbench_core.sweeps.sources.protocol import combinations


class _Call(NamedTuple):
    path: tuple[str, ...]
    serving: str
    #: The variant of the run that makes it.
    root: str


class BenchOffer(Record):
    #: Those of its `variant_folders`, by family and name.
    own_variants: dict[str, dict[str, Variant]]
    #: The families that its runs call, which are those that it can bind.
    called: list[str]
    #: By each of those and each binding that names a call: the variants that serve it while it is not
    #: bound, each with those of the bench's variants that it serves.
    defaults: dict[str, dict[str, list[str]]]


def _family_of(key: str) -> str:
    return key.rpartition(".")[2]


def _roots(own: OwnCatalogue, bench: Bench, bound: Mapping[str, list[str]]) -> Iterator[Node]:
    """Unlike `expand`, it takes a bench whose variant folder or binding is not used yet."""
    for family in map(own.catalogue.family, bench.family or []):
        variants = [name for name in bench.variants or family.variants if name in family.variants]
        params = {
            name: list(filter(each.takes, bench.params[name]))
            for name, each in family.params.items()
            if name in bench.params
        }
        settings, bindings = (islice(combinations(each), MAX_RUNS) for each in (params, bound))
        cases = product(settings, bindings, bench.share_counts, variants)
        for given, chosen, shares, variant in islice(cases, MAX_RUNS):
            yield own.resolve(family.name, variant, shares, with_defaults(family, given), chosen)


def _calls(own: OwnCatalogue, bench: Bench, unbound: str | None = None) -> list[_Call]:
    """Of all its runs, without the bindings of the family `unbound`."""
    bound = {key: names for key, names in bench.bindings.items() if _family_of(key) != unbound}
    forms = [own.in_hardware() if TARGETS[target].is_circuit else own for target in bench.target]
    roots = (root for form in forms for root in _roots(form, bench, bound))
    return unique(
        _Call(path, node.variant.name, root.variant.name)
        for root in roots
        for path, node in root.walk()
        if path
    )


def _defaults(own: OwnCatalogue, bench: Bench, calls: list[_Call]) -> dict[str, dict[str, list[str]]]:
    called = unique(call.path[-1] for call in calls)
    unbound = {name: _calls(own, bench, name) for name in set(map(_family_of, bench.bindings)) & set(called)}
    defaults: dict[str, dict[str, list[str]]] = {}
    for key in unique([*called, *bench.bindings]):
        named = (call for call in unbound.get(_family_of(key), calls) if applies(key, call.path))
        for serving, root in unique((call.serving, call.root) for call in named):
            defaults.setdefault(key, {}).setdefault(serving, []).append(root)
    return defaults


def offers(config: Config) -> list[BenchOffer]:
    found = []
    for bench in config.bench:
        own = own_catalogue(load_catalogue(), config.files, bench.variant_folders, bench.firmware)
        variants: dict[str, dict[str, Variant]] = {}
        for family, name in own.folders:
            variants.setdefault(family, {})[name] = own.catalogue.variant(family, name)
        calls = _calls(own, bench)
        called = unique(call.path[-1] for call in calls)
        found.append(BenchOffer(own_variants=variants, called=called, defaults=_defaults(own, bench, calls)))
    return found
