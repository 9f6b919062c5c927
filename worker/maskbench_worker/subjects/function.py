"""The user's own function."""

from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

from maskbench_core.records.specs import OwnCode
from maskbench_core.workloads.sharings import pack_words, sharing_of
from maskbench_core.workloads.workload import Trial
from maskbench_worker.build.plan_function import plan_own_code
from maskbench_worker.run import Run, profile_of
from maskbench_worker.subjects.building import build, users_tree
from maskbench_worker.subjects.subject import Built, Subject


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


def load(run: Run) -> Built:
    spec, profile = run.spec, profile_of(run.spec, run.blobs)
    assert spec.own_code
    with users_tree(spec, run.blobs) as tree:
        plan = plan_own_code(run.catalogue.root, spec, profile, spec.own_code, tree)
        return build(run, Subject(plan, OwnWorkload(spec.own_code, spec.shares), keeps_state=True), profile)
