"""Images that give up, images for another core, and images that ask which chip they are on."""

import subprocess

import pytest

from maskbench_core.errors import BadInputError
from maskbench_worker.image.elf import Image
from maskbench_worker.targets.emulator.prebuilt_entry import check_entry

START_UP = """
int main(void);
void reset(void), HardFault_Handler(void), Default_Handler(void);
__attribute__((section(".vectors"), used)) void (*const vectors[7])(void) = {
    (void (*)(void))0x20010000, reset, Default_Handler, HardFault_Handler, Default_Handler, Default_Handler};
volatile int yes = 1, sink;
#define APART __attribute__((noinline))
#ifndef HANDLER
#define HANDLER APART
#endif
HANDLER void HardFault_Handler(void) { for (;;); }
APART void Default_Handler(void) { for (;;); }
#ifndef AFTER_MAIN
#define AFTER_MAIN for (;;)
#endif
void reset(void) { yes = 1; main(); AFTER_MAIN; }
"""
NEWLIB_LAYOUT = """ENTRY(reset) SECTIONS {
    .text 0x08000000 : { KEEP(*(.vectors)) *(.text* .rodata* .init .fini) }
    .ARM.exidx : { *(.ARM.exidx*) }
    .data 0x20000000 : { *(.data*) }
    .bss : { *(.bss* COMMON) . = ALIGN(8); end = .; }
}"""
PRINTING = """
int _write(int file, const char *text, int size) {
    for (int i = 0; i < size; i++) *(volatile char *)0xE0000000 = text[i];
    return size;
}
"""


@pytest.fixture
def run(link_elf, run_elf):
    def run(definitions, body, flags=(), link_flags=(), **bench):
        source = f"{START_UP}{definitions}\nAPART int main(void) {{ {body} return 0; }}"
        return run_elf(link_elf(source, "main.c", ["-O2", *flags], link_flags), **bench).result

    return run


@pytest.fixture
def link_with_gcc(require_program, tmp_path):
    gcc = require_program("arm-none-eabi-gcc")

    def link(source, *flags):
        (tmp_path / "main.c").write_text(source)
        (tmp_path / "layout.ld").write_text(NEWLIB_LAYOUT)
        command = [gcc, "-O2", "-g", "-nostartfiles", "-Tlayout.ld", "main.c", *flags]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        if "nano.specs" in done.stderr:
            pytest.skip("needs newlib")
        assert done.returncode == 0, done.stderr
        return (tmp_path / "a.out").read_bytes()

    return link


@pytest.mark.parametrize("call", [None, "main"])
@pytest.mark.parametrize(
    ("definitions", "name", "words"),
    [
        ("APART void abort(void) { for (;;); }", "abort", "aborted"),
        ('APART void abort(void) { __asm__("bkpt 1"); }', "abort", "aborted"),
        ("APART void __assert_fail(void) { sink = 1; for (;;); }", "__assert_fail", "an assertion failed"),
        ("APART void __stack_chk_fail(void) { for (;;); }", "__stack_chk_fail", "overflowed"),
        ('APART void Error_Handler(void) { __asm__("cpsid i"); for (;;); }', "Error_Handler", "aborted"),
        (
            "APART void halt(void) { for (;;); }"
            '__attribute__((naked)) void abort(void) { __asm__("b halt"); }',
            "abort",
            "aborted",
        ),
        ("static void __assert_func(void) { sink = 1; for (;;); }", "__assert_func", "an assertion failed"),
        (
            "APART void _exit(int status) { for (;;); } static void abort(void) { _exit(1); }",
            "abort",
            "aborted",
        ),
    ],
    ids=["loop", "breakpoint", "assert", "canary", "cube", "tail call", "inlined", "inlined call"],
)
def test_giving_up_is_a_fault(run, definitions, name, words, call):
    result = run(definitions, f"if (yes) {name}();", call=call)
    assert (result.status, result.cycles) == ("fault", None)
    assert f"{words} ({name})" in result.error
    assert run(definitions, f"if (!yes) {name}();", call=call).status == "ok"


def test_a_report_of_failure_that_returns_is_no_ending(run):
    assert run("APART void assert_failed(void) { sink = 1; }", "assert_failed(); for (;;);").status == "ok"


@pytest.mark.parametrize(
    ("handler", "options"),
    [
        ("HardFault_Handler", {}),
        ("Default_Handler", {}),
        ("HardFault_Handler", {"flags": ["-DHANDLER="]}),
        ("HardFault_Handler", {"link_flags": ["--strip-all"]}),
    ],
    ids=["own", "shared", "inlined", "stripped"],
)
def test_ending_in_a_fault_handler_is_a_fault(run, handler, options):
    result = run("", f"if (yes) {handler}();", **options)
    assert (result.status, "entered its fault handler" in result.error) == ("fault", True)


@pytest.mark.parametrize("link_flags", [[], ["--strip-all"]])
def test_start_up_code_may_share_its_last_loop_with_the_faults(run, link_flags):
    result = run("", "sink = 1;", ["-DAFTER_MAIN=Default_Handler()"], link_flags)
    assert (result.status, any("stripped" in note for note in result.notes)) == ("ok", bool(link_flags))


@pytest.mark.parametrize(
    ("body", "flags", "words"),
    [
        ("assert(yes == 2);", [], "an assertion failed (__assert_func)"),
        ("assert(yes == 2);", ["-s"], "an assertion failed"),
        ("if (yes) abort();", [], "aborted (abort)"),
        ("if (yes) Error_Handler();", ["-flto"], "aborted (Error_Handler)"),
        ("if (yes) Error_Handler();", ["-gdwarf-4", "-ffunction-sections"], "aborted (Error_Handler)"),
        ("volatile char a[8]; a[7 + yes] = 1;", ["-fstack-protector-all"], "(__stack_chk_fail)"),
        ("assert(yes == 1); _Exit(3);", [], None),
    ],
)
def test_with_gcc_and_newlib(link_with_gcc, run_elf, body, flags, words):
    source = f"""#include <assert.h>
        #include <stdlib.h>
        {START_UP}{PRINTING}
        void Error_Handler(void) {{ sink = 2; for (;;); }}
        int main(void) {{ {body} return 0; }}"""
    elf = link_with_gcc(source, "-mcpu=cortex-m4", "--specs=nano.specs", "--specs=nosys.specs", *flags)
    result = run_elf(elf).result
    if words:
        assert (result.status, words in result.error) == ("fault", True), result.error
    else:
        assert (result.status, result.returned) == ("ok", 3)


@pytest.mark.parametrize("call", ["main", None])
def test_arm_code_is_refused_by_name(link_with_gcc, call):
    elf = link_with_gcc(START_UP + "int main(void) { return 0; }", "-nostdlib", "-marm")
    with pytest.raises(BadInputError, match=f"{call or 'reset'} is ARM code.*-mcpu=cortex-m4"):
        check_entry(Image.load(elf), call)


def test_a_jump_to_arm_code_is_explained(link_with_gcc, run_elf):
    source = """__attribute__((target("arm"))) int library(void) { return 1; }
        int (*volatile pointer)(void) = library; int reset(void) { return pointer(); }"""
    result = run_elf(link_with_gcc(source, "-nostdlib", "-mthumb"), call="reset").result
    assert "jump to library: it is ARM code" in result.error


@pytest.mark.parametrize(
    ("profile", "unique_id", "flash_size", "kib", "device"),
    [("stm32f407", 0x1FFF7A10, 0x1FFF7A22, 1024, 0x413), ("stm32l4r5", 0x1FFF7590, 0x1FFF75E0, 2048, 0x470)],
)
def test_a_chip_says_what_it_is(link_elf, run_elf, profile, unique_id, flash_size, kib, device):
    def access(instruction, address):
        elf = link_elf(f"f: ldr r1, ={address}; {instruction} r0, [r1]; bx lr")
        return run_elf(elf, call="f", profile=profile).result

    assert access("ldrh", flash_size).returned == kib
    assert access("ldr", 0xE0042000).returned & 0xFFF == device
    assert access("ldr", unique_id + 8).returned == access("ldr", unique_id + 8).returned not in (None, 0, -1)
    assert "read-only" in access("str", unique_id).error
