from maskbench_core.workloads.elementwise import Elementwise
from maskbench_core.workloads.sharings import Boolean
from maskbench_core.workloads.workload import Case


def workload(case: Case) -> Elementwise:
    modulus = case.number("modulus")
    residue = Boolean(bits=modulus.bit_length(), modulus=modulus)
    return Elementwise(case, inputs={"mb_x": residue}, output=residue, expected=lambda value: value)
