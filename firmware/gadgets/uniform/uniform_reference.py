from maskbench_core.workloads.sampling import Sampling
from maskbench_core.workloads.workload import Case


def workload(case: Case) -> Sampling:
    return Sampling(case, width=case.number("uniform_bits"), expected=(0, 1, -2, -1).__getitem__)
