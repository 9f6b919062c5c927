"""The user's own function."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from random import Random

from maskbench_core.errors import BadInputError
from maskbench_core.records.specs import OwnCode
from maskbench_core.workloads.workload import Trial
from maskbench_worker.build.plan_function import plan_own_code
from maskbench_worker.failure import RunFailedError
from maskbench_worker.run import Run, profile_of
from maskbench_worker.subjects.building import build, users_tree
from maskbench_worker.subjects.call_inputs import PlacedInputs
from maskbench_worker.subjects.subject import Built, Subject


@dataclass(frozen=True)
class OwnWorkload:
    """The function judges its own output. The host only deals fresh shares of random secrets."""

    code: OwnCode
    #: Known once there is an image.
    inputs: PlacedInputs | None = None

    def measured(self, random: Random) -> Trial:
        assert self.inputs
        function, dealt = self.code.function, self.inputs.dealt(random)
        if not (setup := self.code.setup):
            return Trial(function, {}, operation=function, at_addresses=dealt)
        first = Trial(setup, {}, operation=setup, returns=None, at_addresses=dealt)
        return Trial(function, {}, operation=function, set_up=first)

    def checks(self, random: Random, exhaustive: bool) -> Iterable[Trial]:
        return ()


def load(run: Run) -> Built:
    spec, profile, code = run.spec, profile_of(run.spec, run.blobs), run.spec.own_code
    assert code
    with users_tree(spec, run.blobs) as tree:
        plan = plan_own_code(run.catalogue.root, spec, profile, code, tree)
        built = build(run, Subject(plan, OwnWorkload(code), keeps_state=True), profile)
    built.sizes()
    try:
        workload = OwnWorkload(code, PlacedInputs.of(spec, built))
    except BadInputError as error:
        raise RunFailedError("build_failed", str(error)) from None
    return replace(built, subject=replace(built.subject, workload=workload))
