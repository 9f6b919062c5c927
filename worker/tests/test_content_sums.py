import json

import pytest

from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_worker.execute import execute

SOURCE = """#include <maskbench.h>
volatile uint32_t before[{padding}] = {{1}}, out = 1;
MB_NOINLINE void padding(void) {{ __asm__(".rept {padding}\\n mov r12, r12\\n .endr"); before[0] = 2; }}
MB_NOINLINE void small(void) {{ out = {small}; }}
MB_NOINLINE void half(void) {{ out = {half}; }}
MB_NOINLINE void whole(void) {{ out = {whole}; }}
void (*const volatile calls[])(void) = {{padding, small, half, whole}};
const volatile uint32_t table[] = {{{table}, 2}};
int bench(void) {{ for (int i = 0; i < 4; i++) calls[i](); small(); return table[1] - 2; }}
"""
USUAL = {"padding": 3, "small": 7, "half": 0x1234, "whole": 0x7654321F, "table": 0x55667788}


@pytest.mark.parametrize("toolchain", ["clang", "gcc"])
def test_a_sum_changes_with_any_constant_and_with_no_address(toolchain, require_program):
    if toolchain == "gcc":
        require_program("arm-none-eabi-gcc")

    def sums(**values):
        bench = {"function": "bench", "sources": "a.c", "shares": 2, "toolchain": toolchain}
        files = {"a.c": SOURCE.format(**USUAL | values).encode()}
        sweep = expand(parse_config({"bench": bench, "files": files, "tracked": True}))
        listed = json.loads(execute(sweep.runs[0], sweep.blobs).artifacts["sizes.json"])["items"]
        return {(each["name"], each["contents"]) for each in listed}

    usual = sums()
    assert {name for name, _ in sums(padding=1002) - usual} <= {"padding", "before"}
    edited = sums(**{name: value + 2 for name, value in USUAL.items() if name != "padding"})
    assert {name for name, _ in edited - usual} == {"small", "half", "whole", "table"}
