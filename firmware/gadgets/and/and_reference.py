from operator import and_

from maskbench_core.workloads.elementwise import Elementwise
from maskbench_core.workloads.sharings import Boolean
from maskbench_core.workloads.workload import Case


def workload(case: Case) -> Elementwise:
    word = Boolean(bits=32)
    return Elementwise(case, inputs={"mb_x": word, "mb_y": word}, output=word, expected=and_)
