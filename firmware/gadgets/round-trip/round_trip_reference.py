from maskbench_core.elementwise import Elementwise
from maskbench_core.sharings import Boolean
from maskbench_core.workload import Case


def workload(case: Case) -> Elementwise:
    modulus = case.number("modulus")
    residue = Boolean(bits=modulus.bit_length(), modulus=modulus)
    return Elementwise(case, inputs={"mb_x": residue}, output=residue, expected=lambda value: value)
