"""Images that move their stack pointer from one stack to another."""

import pytest

MAIN_TOP = 0x2001_0000
TO_PROCESS_STACK = "ldr r0, =thread_top; msr psp, r0; movs r0, #2; msr control, r0; isb"
TO_MAIN_STACK = "movs r0, #0; msr control, r0; isb"
START_TICKS = "ldr r0, =0xE000E010; movs r1, #199; str r1, [r0, #4]; movs r1, #7; str r1, [r0]"
STACKS = """
    .ltorg
    .bss; .balign 8; .space 64
    .type thread_stack, %object; .size thread_stack, 2048
    thread_stack: .space 2048
    thread_top: .space 2048
    other_top: .space 8
"""


def use(size):
    return f"sub sp, #{size}; add sp, #{size}"


@pytest.fixture
def boot(link_elf, run_elf):
    def run(body, tick="bx lr"):
        source = f"""
            .section .vectors, "a"; .word {MAIN_TOP}, reset; .space 52; .word tick
            .text; .thumb_func; reset: {body}
            9: b 9b
            .thumb_func; tick: {tick}
            {STACKS}
        """
        elf = link_elf(source)
        # With wait states each instruction is stepped, and without them most blocks are predicted.
        slow = "ldr r0, =0x40023C00; movs r1, #1; str r1, [r0];"
        stepped = link_elf(source.replace("reset: ", f"reset: {slow}"))
        result, other = (run_elf(each, profile="stm32f407").result for each in (elf, stepped))
        assert (result.status, result.stack_bytes) == (other.status, other.stack_bytes)
        return result

    return run


@pytest.mark.parametrize(
    ("body", "stack_bytes"),
    [
        (f"{use(16)}; {TO_PROCESS_STACK}; {use(400)}", 416),
        (f"{TO_PROCESS_STACK}; {use(400)}; {TO_MAIN_STACK}; {use(24)}; {TO_PROCESS_STACK}; {use(80)}", 424),
        (f"ldr r0, =thread_top; mov sp, r0; {use(400)}", 400),
        (f"{use(8)}; ldr sp, =0x20008000; {use(400)}", 408),
        (f"{use(8)}; ldr sp, =0x2001C000; {use(400)}", 408),
        (f"ldr r0, =0x10010000; msr msp, r0; {use(400)}", 400),
        (f"{use(64)}; ldr sp, ={MAIN_TOP}; {use(400)}", 400),
        (f"{use(64)}; ldr sp, ={MAIN_TOP + 32}; {use(400)}", 400),
        (f"{use(64)}; mrs r0, msp; msr psp, r0; movs r0, #2; msr control, r0; {use(400)}", 400),
        (f"{use(8)}; {TO_PROCESS_STACK}; {use(400)}; mrs r0, msp; mov sp, r0; {use(16)}", 416),
        (f"ldr sp, =thread_top - 32; pop {{r4-r11}}; b 1f; 1: {use(400)}", 400),
        (
            "ldr r4, =thread_top; ldr r5, =other_top; movs r6, #9\n"
            f"1: mov r7, sp; mov sp, r4; {use(400)}; mov sp, r5; {use(200)}; mov sp, r7; subs r6, #1; bne 1b",
            600,
        ),
    ],
    ids=lambda value: "" if isinstance(value, int) else value[:50],
)
def test_each_stack_counts_what_it_held(boot, body, stack_bytes):
    assert boot(body).stack_bytes == stack_bytes


@pytest.mark.parametrize(
    "body",
    [
        "ldr r0, =40000; sub sp, sp, r0",
        "ldr r0, =40000; mov r1, sp; subs r1, r1, r0; bic r1, r1, #7; mov sp, r1",
        "ldr r0, =40000; mov r1, sp; subs r1, r1, r0; bfc r1, #0, #3; mov sp, r1",
        "ldr r0, =40000; mov r1, sp; subs r1, r1, r0; b 1f; 1: mov sp, r1",
        "mov r7, sp; b 1f; 1: b 2f; 2: b 3f; 3: ldr r0, =40000; subs r0, r7, r0; mov sp, r0",
    ],
)
def test_a_large_frame_is_no_other_stack(boot, body):
    result = boot(body)
    assert (result.stack_bytes, len(result.notes)) == (40_000, 1)


def test_the_result_names_each_stack(boot):
    result = boot(f"{use(16)}; ldr sp, =0x10010000; {use(400)}")
    assert result.notes[1].endswith("400 bytes below 0x10010000, 16 bytes below 0x20010000")
    assert result.stack_bank == "ccm"


def test_a_stack_that_outgrows_its_array_is_a_fault(boot):
    result = boot(f"{TO_PROCESS_STACK}; {use(2056)}")
    assert result.error == "stack overflow: 2,056 bytes were needed, and thread_stack has 2,048"


WAIT_FOR_TICKS = "ldr r4, =other_top; 1: ldr r5, [r4]; cmp r5, #3; blo 1b"
COUNT_TICK = "ldr r0, =other_top; ldr r1, [r0]; adds r1, #1; str r1, [r0]"


@pytest.mark.parametrize("control", [2, 3], ids=["privileged", "unprivileged"])
def test_a_handler_runs_on_the_main_stack_and_its_frame_is_on_the_threads(boot, control):
    to_thread = TO_PROCESS_STACK.replace("#2", f"#{control}")
    still_there = f"mrs r0, control; cmp r0, #{control}; beq 2f; udf #0; 2:"
    finds_frame = "cmp lr, #0xFFFFFFFD; bne 3f; mrs r0, psp; ldr r1, =thread_top - 432; cmp r0, r1; bne 3f"
    result = boot(
        f"{START_TICKS}; {to_thread}; sub sp, #400; {WAIT_FOR_TICKS}; {still_there}",
        tick=f"{finds_frame}; {use(104)}; {COUNT_TICK}; bx lr; 3: udf #0",
    )
    assert result.error is None
    assert result.notes[1].endswith("432 bytes below 0x20000840, 104 bytes below 0x20010000")


@pytest.mark.parametrize(("work", "frame_bytes"), [("nop", 32), ("vmov s0, r0", 104)])
def test_an_interrupt_makes_room_for_the_fpu_only_once_it_is_used(boot, work, frame_bytes):
    enable = "ldr r0, =0xE000ED88; mov r1, #0xF00000; str r1, [r0]; isb"
    result = boot(f"{enable}; {work}; {START_TICKS}; {WAIT_FOR_TICKS}", tick=f"{COUNT_TICK}; bx lr")
    assert result.stack_bytes == frame_bytes


def test_a_called_function_may_switch_stacks_and_back(link_elf, run_elf):
    elf = link_elf(
        f"f: push {{r4, lr}}; {TO_PROCESS_STACK}; {use(400)}; {TO_MAIN_STACK}; pop {{r4, pc}}; {STACKS}"
    )
    assert run_elf(elf, call="f").result.stack_bytes == 408


def test_a_called_functions_own_stack_keeps_its_limit_after_a_switch(link_elf, run_elf):
    body = f"{TO_PROCESS_STACK}; {use(400)}; {TO_MAIN_STACK}; sub sp, #0x2F000; add sp, #0x2F000"
    result = run_elf(link_elf(f"f: {body}; bx lr; {STACKS}"), call="f").result
    assert "stack overflow" in result.error


@pytest.mark.parametrize("toolchain", ["gcc", "clang"])
def test_a_compilers_variable_frames_stay_on_their_stack(run_bench, toolchain):
    source = """#include <maskbench.h>
        volatile unsigned size = 30000;
        MB_NOINLINE void touch(volatile char *at) { *at = 1; }
        int f(void) {
            for (int i = 0; i < 3; i++) { _Alignas(64) char array[size]; touch(array); }
            touch(__builtin_alloca(size));
            if (size) touch(__builtin_alloca(size));
            return 0;
        }"""
    bench = {"function": "f", "sources": "f.c", "shares": 2, "toolchain": toolchain, "opt": ["O0", "O2"]}
    assert [result.stack_bytes // 1000 for result in run_bench({"f.c": source}, **bench)] == [60, 60]
