from maskbench_core.workloads.elementwise import Elementwise
from maskbench_core.workloads.sharings import Boolean
from maskbench_core.workloads.workload import Case


def workload(case: Case) -> Elementwise:
    value = Boolean(bits=case.number("bits"), ignores_high_bits=True)
    return Elementwise(
        case,
        inputs={"mb_x": value, "mb_y": value},
        output=value,
        expected=lambda x, y: (x + y) % value.modulus,
    )
