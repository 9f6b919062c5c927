from maskbench_core.workloads.elementwise import Elementwise
from maskbench_core.workloads.sharings import Arithmetic, Boolean
from maskbench_core.workloads.workload import Case


def workload(case: Case) -> Elementwise:
    bits = case.number("bits")
    return Elementwise(
        case,
        inputs={"mb_x": Arithmetic(modulus=1 << bits, ignores_high_bits=True)},
        output=Boolean(bits=bits),
        expected=lambda value: value,
    )
