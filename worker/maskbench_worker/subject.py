"""What a run measures: a catalogue variant or the user's own function, with how to build and check it."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from maskbench_core.catalogue.loading import Catalogue
from maskbench_core.catalogue.own import NOWHERE, own_catalogue
from maskbench_core.chips.profiles import Profile
from maskbench_core.reading.limits import MAX_CYCLES
from maskbench_core.reading.values import NAMED_RNGS
from maskbench_core.records.specs import OwnCode, RunSpec
from maskbench_core.workloads.kem.vectors import read_vectors
from maskbench_core.workloads.sharings import pack_words, sharing_of
from maskbench_core.workloads.workload import Trial, Workload, load_workload
from maskbench_worker.build.plan import Plan, plan_own_code, plan_variant

#: With the scaling below, several times what the slowest variant takes.
_CYCLES_PER_SQUARED_SHARE = 100_000_000
_USUAL_BATCH = 256
_USUAL_CYCLES_PER_WORD = 50


@dataclass(frozen=True)
class Subject:
    plan: Plan
    workload: Workload
    #: Function patterns by component name.
    components: dict[str, list[str]] = field(default_factory=dict)
    #: Whether each trial needs a fresh chip, because a call may change the data that it starts from.
    keeps_state: bool = False
    is_kem: bool = False
    #: Whether every variant in it is built with washes. The label `hardened` needs more.
    is_washed: bool = False
    #: How many of the user's known answers are among the workload's checks.
    vector_cases: int | None = None


@dataclass(frozen=True)
class OwnWorkload:
    """The function judges its own output. The host only deals fresh shares of random secrets."""

    code: OwnCode
    shares: int

    def measured(self, random: Random) -> Trial:
        inputs = {}
        for secret in self.code.secrets:
            sharing = sharing_of(secret)
            words = [
                sharing.mask(random.randrange(sharing.modulus), self.shares, random)
                for _ in range(secret.words)
            ]
            inputs[secret.symbol] = pack_words(word[share] for share in range(self.shares) for word in words)
        return Trial(self.code.function, inputs, operation=self.code.function)

    def checks(self, random: Random, exhaustive: bool) -> Iterable[Trial]:
        return ()


@contextmanager
def subject_of(
    spec: RunSpec, blobs: Mapping[str, bytes], catalogue: Catalogue, profile: Profile
) -> Iterator[Subject]:
    if not spec.brings_code:
        yield _variant(spec, blobs, catalogue, profile, NOWHERE)
        return
    with tempfile.TemporaryDirectory(prefix="maskbench-") as folder:
        tree = Path(folder).resolve()
        for name, digest in spec.files.items():
            if not (tree / name).resolve().is_relative_to(tree):
                raise ValueError(f"the file name {name!r} leaves its folder")
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_bytes(_as_utf8(blobs[digest]))
        if spec.own_code is None:
            yield _variant(spec, blobs, catalogue, profile, tree)
            return
        plan = plan_own_code(catalogue.root, spec, profile, spec.own_code, tree)
        yield Subject(plan, OwnWorkload(spec.own_code, spec.shares), keeps_state=True)


def _variant(
    spec: RunSpec, blobs: Mapping[str, bytes], catalogue: Catalogue, profile: Profile, tree: Path
) -> Subject:
    files = {name: blobs[digest] for name, digest in spec.files.items()}
    own = own_catalogue(catalogue, files, spec.variant_folders, spec.firmware, tree)
    node = own.resolve(spec.family, spec.variant, spec.shares, spec.params, spec.bindings)
    plan = plan_variant(catalogue.root, spec, profile, node, own)
    # The reference is Python, so it is always the installed one.
    family = catalogue.family(spec.family)
    answers = read_vectors(files[spec.vectors], spec.vectors, family) if spec.vectors else []
    workload = load_workload(family, spec.shares, spec.params, answers)
    is_kem = family.kind == "kem"
    return Subject(
        plan,
        workload,
        node.components(),
        is_kem=is_kem,
        is_washed=node.hardened(),
        vector_cases=len(answers) or None,
    )


def _as_utf8(contents: bytes) -> bytes:
    """Compilers refuse UTF-16, and assemblers any byte order mark. Other bytes stay as they are."""
    if contents.startswith((b"\xff\xfe", b"\xfe\xff")):
        return contents.decode("utf-16", errors="replace").encode()
    return contents.removeprefix(b"\xef\xbb\xbf")


def cycle_limit(spec: RunSpec) -> int:
    """When a call counts as endless, unless the config sets `max_cycles`."""
    if spec.max_cycles:
        return spec.max_cycles
    batches = max(1.0, int(spec.params.get("batch", 1)) / _USUAL_BATCH)
    slowness = 1.0 if spec.rng in NAMED_RNGS else max(1.0, float(spec.rng) / _USUAL_CYCLES_PER_WORD)
    return min(int(_CYCLES_PER_SQUARED_SHARE * max(spec.shares, 2) ** 2 * batches * slowness), MAX_CYCLES)
