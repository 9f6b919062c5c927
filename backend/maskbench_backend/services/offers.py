"""What the form can offer for a config that is still being written."""

from itertools import islice, product

from maskbench_core.catalogue.bindings import with_defaults
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.catalogue.manifests import Variant
from maskbench_core.catalogue.own import OwnCatalogue, own_catalogue
from maskbench_core.model import Record
from maskbench_core.reading.limits import MAX_RUNS
from maskbench_core.records.targets import TARGETS
from maskbench_core.sweeps.config import Bench, Config
from maskbench_core.sweeps.sources.protocol import combinations


class BenchOffer(Record):
    #: Those of its `variant_folders`, by family and name.
    own_variants: dict[str, dict[str, Variant]]
    #: The families that its runs call, which are those that it can bind.
    called: list[str]


def _called(own: OwnCatalogue, bench: Bench) -> list[str]:
    """Unlike `expand`, it takes a bench whose variant folder or binding is not used yet."""
    called: dict[str, None] = {}
    for family in map(own.catalogue.family, bench.family or []):
        variants = [name for name in bench.variants or family.variants if name in family.variants]
        params = {
            name: list(filter(each.takes, bench.params[name]))
            for name, each in family.params.items()
            if name in bench.params
        }
        settings, bindings = (islice(combinations(each), MAX_RUNS) for each in (params, bench.bindings))
        cases = product(settings, bindings, bench.share_counts, variants)
        for given, bound, shares, variant in islice(cases, MAX_RUNS):
            root = own.resolve(family.name, variant, shares, with_defaults(family, given), bound)
            called |= dict.fromkeys(path[-1] for path, _ in root.walk() if path)
    return list(called)


def offers(config: Config) -> list[BenchOffer]:
    found = []
    for bench in config.bench:
        own = own_catalogue(load_catalogue(), config.files, bench.variant_folders, bench.firmware)
        variants: dict[str, dict[str, Variant]] = {}
        for family, name in own.folders:
            variants.setdefault(family, {})[name] = own.catalogue.variant(family, name)
        forms = [own.in_hardware() if TARGETS[target].is_circuit else own for target in bench.target]
        called = dict.fromkeys(name for form in forms for name in _called(form, bench))
        found.append(BenchOffer(own_variants=variants, called=list(called)))
    return found
