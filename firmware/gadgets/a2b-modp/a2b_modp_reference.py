from maskbench_core.workloads.elementwise import Elementwise
from maskbench_core.workloads.sharings import Arithmetic, Boolean
from maskbench_core.workloads.workload import Case


def workload(case: Case) -> Elementwise:
    modulus = case.number("modulus")
    return Elementwise(
        case,
        inputs={"mb_x": Arithmetic(modulus)},
        output=Boolean(bits=modulus.bit_length()),
        expected=lambda value: value,
    )
