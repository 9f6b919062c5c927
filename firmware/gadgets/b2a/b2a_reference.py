from maskbench_core.workloads.elementwise import Elementwise
from maskbench_core.workloads.sharings import Arithmetic, Boolean
from maskbench_core.workloads.workload import Case


def workload(case: Case) -> Elementwise:
    return Elementwise(
        case,
        inputs={"mb_x": Boolean(bits=case.number("input_bits"), ignores_high_bits=True)},
        output=Arithmetic(modulus=1 << case.number("bits")),
        expected=lambda value: value,
    )
