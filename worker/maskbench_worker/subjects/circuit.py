"""A variant's hardware form. The user's files are read as manifests, and nothing of theirs is run."""

from maskbench_core.catalogue.bindings import with_defaults
from maskbench_core.catalogue.own import own_catalogue
from maskbench_core.records.results import Conditions
from maskbench_core.workloads.elementwise import Elementwise
from maskbench_core.workloads.workload import load_workload
from maskbench_worker.circuits.design import build
from maskbench_worker.run import Run, files_of


class Circuit:
    def __init__(self, run: Run) -> None:
        spec, self._family = run.spec, run.catalogue.family(run.spec.family)
        own = own_catalogue(run.catalogue, files_of(spec, run.blobs), spec.variant_folders, spec.firmware)
        params = with_defaults(self._family, spec.params)
        self._node = own.in_hardware().resolve(spec.family, spec.variant, spec.shares, params, spec.bindings)
        self.design = design = build(self._node)
        run.conditions |= Conditions(image_hash=design.digest)
        run.log += f"generated {design.name}: {len(design.modules)} modules, {len(design.netlist):,} nets\n"

    def workload(self, batch: int) -> Elementwise:
        workload = load_workload(self._family, self._node.shares, self._node.params | {"batch": batch})
        assert isinstance(workload, Elementwise)
        return workload
