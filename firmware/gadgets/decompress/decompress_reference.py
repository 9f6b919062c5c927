from maskbench_core.workloads.elementwise import Elementwise
from maskbench_core.workloads.sharings import Arithmetic, Boolean
from maskbench_core.workloads.workload import Case


def workload(case: Case) -> Elementwise:
    modulus = case.number("modulus")
    return Elementwise(
        case,
        inputs={"mb_x": Boolean(bits=1, ignores_high_bits=True)},
        output=Arithmetic(modulus),
        expected=lambda bit: bit * ((modulus + 1) // 2),
    )
