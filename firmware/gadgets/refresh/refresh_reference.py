from maskbench_core.workloads.elementwise import Elementwise
from maskbench_core.workloads.sharings import Boolean
from maskbench_core.workloads.workload import Case


def workload(case: Case) -> Elementwise:
    word = Boolean(bits=32)
    return Elementwise(case, inputs={"mb_z": word}, output=word, expected=lambda value: value)
