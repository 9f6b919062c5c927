from maskbench_core.workloads.elementwise import Elementwise
from maskbench_core.workloads.sharings import Arithmetic, Boolean
from maskbench_core.workloads.workload import Case


def workload(case: Case) -> Elementwise:
    modulus, input_bits = case.number("modulus"), case.number("input_bits")
    return Elementwise(
        case,
        inputs={"mb_x": Boolean(input_bits, min(modulus, 1 << input_bits), ignores_high_bits=True)},
        output=Arithmetic(modulus),
        expected=lambda value: value,
    )
