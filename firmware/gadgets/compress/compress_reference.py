from heapq import nsmallest

from maskbench_core.workloads.elementwise import Elementwise
from maskbench_core.workloads.sharings import Arithmetic, Boolean
from maskbench_core.workloads.workload import Case


def workload(case: Case) -> Elementwise:
    modulus, bits = case.number("modulus"), case.number("bits")
    steps = 1 << bits

    def compress(value: int) -> int:
        return (2 * value * steps + modulus) // (2 * modulus) % steps

    def distance_from_tie(value: int) -> int:
        return abs(2 * (value * steps % modulus) - modulus)

    return Elementwise(
        case,
        inputs={"mb_x": Arithmetic(modulus, ignores_high_bits=modulus % 2 == 0)},
        output=Boolean(bits),
        expected=compress,
        special_values=[(value,) for value in nsmallest(4, range(modulus), key=distance_from_tie)],
    )
