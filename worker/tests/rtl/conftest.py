from dataclasses import dataclass

import pytest

from maskbench_core.catalogue.bindings import resolve, with_defaults
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.workloads.workload import load_workload
from maskbench_worker.circuits.design import Design, build
from maskbench_worker.targets.rtl import checking


@dataclass
class Built:
    design: Design
    node: object

    @property
    def netlist(self):
        return self.design.netlist

    def workload(self, batch=checking.STREAM_LENGTH):
        return load_workload(self.node.family, self.node.shares, self.node.params | {"batch": batch})

    def latency(self, netlist=None, exhaustive=False, seed=1):
        workload = self.workload()
        trials = checking.trials_of(workload, 1, exhaustive)
        return checking.observed_latency(netlist or self.netlist, self.design.modulus, workload, trials, seed)


@pytest.fixture(scope="session")
def built():
    catalogue = load_catalogue().in_hardware()

    def make(family, variant, shares, bindings=None, **params):
        completed = with_defaults(catalogue.family(family), params)
        node = resolve(catalogue, family, variant, shares, completed, bindings or {})
        assert node.unsupported() is None
        return Built(build(node), node)

    return make
