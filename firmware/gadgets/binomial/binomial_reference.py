from maskbench_core.workloads.sampling import Sampling
from maskbench_core.workloads.workload import Case


def workload(case: Case) -> Sampling:
    eta = case.number("eta1" if case.params["noise"] == "secret" else "eta2")
    return Sampling(
        case, width=2 * eta, expected=lambda bits: (bits % 2**eta).bit_count() - (bits >> eta).bit_count()
    )
