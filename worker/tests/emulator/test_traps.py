"""Where Unicorn differs from silicon, or from what its interface suggests."""

import re

import pytest

from maskbench_core.chips.profiles import load_profile
from maskbench_worker.emulator.machine import Machine
from maskbench_worker.emulator.stops import StackOverflowError
from maskbench_worker.failure import RunFailedError

ODD = "ldr r0, =0x20000102"
#: What comes first, the instruction at fault, the status, and words of the message.
FAILURES = {
    "armv8_load_acquire": ("mov r0, sp", ".inst.w 0xe8d01faf", "fault", "undefined instruction e8d0 1faf"),
    "armv8_test_target": ("", ".inst.w 0xe840f100", "fault", "undefined instruction"),
    "armv8_secure_gateway": ("", ".inst.w 0xe97fe97f", "fault", "undefined instruction"),
    "armv8_vsel": ("", ".inst.w 0xfe000a81", "fault", "undefined instruction"),
    "armv8_vrintz": ("", ".inst.w 0xeeb60ae0", "fault", "undefined instruction"),
    "double_precision": ("", ".inst.w 0xee310b02", "fault", "undefined instruction"),
    "udf": ("", "udf #7", "fault", "undefined instruction de07"),
    "misaligned_ldrd": (ODD, "ldrd r2, r3, [r0]", "fault", "misaligned access to 0x20000102"),
    "misaligned_strd": (ODD, "strd r2, r3, [r0]", "fault", "misaligned access"),
    "misaligned_ldm": (ODD, "ldm r0!, {r1, r2}", "fault", "misaligned access"),
    "misaligned_stm": (ODD, "stm r0!, {r1, r2}", "fault", "misaligned access"),
    "misaligned_vldr": (ODD, "vldr s0, [r0]", "fault", "misaligned access"),
    "misaligned_vstm": (ODD, "vstm r0, {s0, s1}", "fault", "misaligned access"),
    "misaligned_ldrex": (ODD, "ldrex r1, [r0]", "fault", "misaligned access"),
    "misaligned_in_it": (f"{ODD}; cmp r0, r0; it eq", "ldrdeq r2, r3, [r0]", "fault", "misaligned access"),
    "misaligned_at_last": (
        "ldr r0, =0x20000100; movs r1, #99; 1: subs r1, #1; it eq; addeq r0, #2",
        "ldrd r2, r3, [r0]; bne 1b",
        "fault",
        "misaligned access",
    ),
    "fpu_disabled": (
        "ldr r0, =0xE000ED88; movs r1, #0; str r1, [r0]; isb",
        "vmov s0, r0",
        "fault",
        "FPU is disabled",
    ),
    "wild_load": ("ldr r0, =0x30000000", "ldr r1, [r0]", "fault", "load from 0x30000000"),
    "wild_store": ("ldr r0, =0x200A0000", "str r1, [r0]", "fault", "store to 0x200a0000"),
    "store_across_the_end": ("ldr r0, =0x2009FFFC", "strd r2, r3, [r0]", "fault", "store to 0x2009fffc"),
    "store_to_flash": ("ldr r0, =0x08001000", "str r1, [r0]", "fault", "flash and read-only"),
    "store_to_null": ("movs r0, #0", "str r1, [r0]", "fault", "store to 0x00000000"),
    "wild_jump": ("ldr r0, =0x30000001", "bx r0", "fault", "jump to 0x30000000"),
    "jump_to_a_peripheral": ("ldr r0, =0x40021001", "bx r0", "fault", "jump to 0x40021000"),
    "jump_to_null": ("movs r0, #0", "blx r0", "fault", "without the Thumb bit"),
    "unknown_peripheral": ("ldr r0, =0x40000024; nop", "ldr r1, [r0]", "fault", "a result from TIM2+0x24"),
    "supervisor_call": ("", "svc #0", "fault", "SVC"),
    "breakpoint": ("", "bkpt #3", "fault", "breakpoint"),
    "sleep": ("", "wfi", "timeout", "sleeps (WFI)"),
    "branch_to_itself": ("b 1f", "1: b 1b", "timeout", "endless loop"),
    "polling_ram": ("ldr r0, =0x20000100", "1: ldr r1, [r0]; cmp r1, #0; beq 1b", "timeout", "endless loop"),
    "counting_for_ever": ("", "1: adds r0, #1; b 1b", "timeout", "endless loop"),
    "polling_a_flag": ("ldr r0, =0x40021000", "1: ldr r1, [r0]; cmp r1, #0; bne 1b", "timeout", "RCC+0x0"),
    "too_long": ("mvn r0, #0", "1: subs r0, #1; bne 1b", "timeout", "limit of 20,000,000 cycles"),
    "stack_overflow_by_push": ("1:", "push {r4-r7}; b 1b", "fault", "stack overflow: 4,096 bytes"),
    "stack_overflow_by_frame": ("movw r0, #4100", "sub sp, sp, r0; add sp, r0", "fault", "stack overflow"),
}


@pytest.fixture(scope="module")
def failing(assemble):
    return assemble(
        **{
            name: f"{first}\n{name}_at: {culprit}\nnop\nbx lr"
            for name, (first, culprit, *_) in FAILURES.items()
        }
    )


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("name", FAILURES)
def test_a_failure_names_its_cause_and_line(failing, call_on, name, plain):
    *_, status, words = FAILURES[name]
    with Machine(failing, load_profile("stm32l4r5"), "trng") as machine:
        machine.set_plain(plain)
        with pytest.raises(RunFailedError, match=re.escape(words)) as caught:
            call_on(machine, name, max_cycles=20_000_000)
    line = failing.locate(failing.symbols[f"{name}_at"].address).line
    assert caught.value.status == status
    assert re.search(rf"in {name} at \S*image.S:{line} ", caught.value.message)
    assert isinstance(caught.value, StackOverflowError) == name.startswith("stack_overflow")


def test_a_fault_whose_condition_fails_is_none(assemble, measure):
    image = assemble(
        f=f"{ODD}; ldr r1, =0x30000000; cmp r0, r0; itt ne; ldrdne r2, r3, [r0]; strne r0, [r1]; bx lr"
    )
    assert measure(image).instructions == 7


def test_ccm_cannot_be_executed(assemble, measure):
    with pytest.raises(RunFailedError, match="jump to 0x10000000"):
        measure(assemble(f="ldr r0, =0x10000001; bx r0"), profile="stm32f407")


@pytest.mark.parametrize("address", [0x2004_0000, 0xE000_1004, 0x4002_1000, 0x5006_0804])
def test_a_callback_inside_an_it_block_leaves_later_code_unconditional(assemble, measure, address):
    # The first touch of a page, and each access of a peripheral, call back from inside the IT block.
    code = f"ldr r1, ={address}; movs r0, #0; itee eq; ldreq r2, [r1]; movne r0, #9; movne r0, #9; b 1f; nop"
    assert measure(assemble(f=f"{code}; 1: adds r0, #1; adds r0, #1; adds r0, #1; bx lr")).returned == 3


def test_instructions_whose_condition_fails_are_counted(assemble, measure):
    measurement = measure(assemble(f="movs r0, #0; itttt ne; .rept 4; addne r0, #1; .endr; bx lr"))
    assert (measurement.returned, measurement.instructions, measurement.cycles) == (0, 7, 7)


def test_the_cycle_limit_is_exact(assemble, measure):
    image = assemble(f="movs r0, #0; itt eq; addeq r0, #1; addeq r0, #1; bx lr")
    assert measure(image, max_cycles=5).cycles == 5
    with pytest.raises(RunFailedError, match="limit of 4 cycles"):
        measure(image, max_cycles=4)


def test_a_peripheral_sees_the_time_of_its_own_access_within_a_block(assemble, measure):
    code = "ldr r1, =0xE0001004; nop; ldr r2, [r1]; .rept 10; nop; .endr; ldr r0, [r1]; subs r0, r2; bx lr"
    assert measure(assemble(f=code)).returned == 10 + 2


@pytest.mark.parametrize("before_the_split", range(1, 7))
def test_state_carries_over_a_split_block(assemble, measure, before_the_split):
    code = "ldr r1, [sp, #-4]; ldr r2, [sp, #-8]; movs r0, #0; ite eq; moveq r0, #5; movne r0, #6; bx lr"
    nops = 512 - 1 - before_the_split
    measurement = measure(assemble(f=f".rept {nops}; nop; .endr; {code}"))
    assert (measurement.returned, measurement.cycles - nops) == (5, 2 + 1 + 1 + 0 + 1 + 1 + 2)


def test_wfe_and_yield_are_hints(assemble, measure):
    assert measure(assemble(f="movs r0, #1; sev; wfe; yield; adds r0, #1; bx lr")).cycles == 7


def test_rewritten_code_is_timed_afresh(assemble, measure):
    def routine(first):
        return f"ldr r1, ={0x4770 << 16 | first}; str r1, [r4]; dsb; isb; adds r1, r4, #1; mov r0, r4; blx r1"

    movs_r0_1, ldr_r0_r0 = 0x2001, 0x6800
    frame = "push {{r4, lr}}; ldr r4, =0x20000400; {}; {}; pop {{r4, pc}}"
    same = measure(assemble(f=frame.format(routine(movs_r0_1), routine(movs_r0_1))))
    changed = measure(assemble(f=frame.format(routine(movs_r0_1), routine(ldr_r0_r0))))
    assert (same.returned, changed.returned) == (1, 0x4770_6800)
    assert changed.cycles == same.cycles + 1


def test_a_block_that_must_suddenly_be_stepped_is_translated_again(assemble, measure):
    # The load runs 99 times from RAM, and then reads the cycle counter.
    loop = "1: subs r3, #1; it eq; moveq r1, r2; ldr r0, [r1]; bne 1b"
    measurement = measure(
        assemble(f=f"ldr r1, =0x20000100; ldr r2, =0xE0001004; movs r3, #100; {loop}; bx lr")
    )
    assert measurement.returned == measurement.cycles - 1 - 2


def test_a_loop_that_only_changes_memory_is_not_endless(assemble, measure):
    loop = "1: ldr r1, [r0]; adds r1, #1; str r1, [r0]; lsrs r1, #20; beq 1b"
    assert measure(assemble(f=f"ldr r0, =0x20000100; {loop}; ldr r0, [r0]; bx lr")).returned == 1 << 20


def test_aliases_reach_the_same_memory(assemble, measure):
    sram2 = "ldr r1, =0x10000010; ldr r2, =0x20030010; movs r3, #64; str r3, [r1]"
    set_bit_1 = "ldr r1, =0x22000000 + 32 * 0x30010 + 4; movs r3, #1; str r3, [r1]"
    assert measure(assemble(f=f"{sram2}; {set_bit_1}; ldr r0, [r2]; bx lr")).returned == 66


@pytest.mark.parametrize(
    ("code", "depth"),
    [
        ("push {r4, lr}; sub sp, #400; add sp, #400; pop {r4, pc}", 408),
        ("mov r1, sp; movs r0, #88; sub sp, sp, r0; mov sp, r1; bx lr", 88),
        ("cmp r0, r0; itt ne; subne sp, #64; addne sp, #64; bx lr", 0),
        ("mrs r1, msp; subs r0, r1, #24; msr msp, r0; msr msp, r1; bx lr", 24),
    ],
)
def test_stack_is_the_deepest_point_even_if_never_written(assemble, measure, code, depth):
    assert measure(assemble(f=code)).stack_bytes == depth


@pytest.mark.parametrize(
    ("code", "registers"),
    [("movs r4, #0; mov r11, r4", "r4, r11"), ("vmov s31, r0", "s31"), ("push {r0}", "sp")],
)
def test_a_lost_register_is_named(assemble, measure, code, registers):
    with pytest.raises(RunFailedError, match=f"^f did not preserve {registers};") as caught:
        measure(assemble(f=f"{code}; bx lr"))
    assert caught.value.status == "abi_violation"


def test_a_watched_function_is_checked_though_its_caller_hides_the_loss(assemble, measure):
    image = assemble(f="push {r4, lr}; bl g; pop {r4, pc}", g="adds r4, #1; bx lr")
    assert measure(image).instructions == 5
    with pytest.raises(RunFailedError, match=r"^g did not preserve r4;"):
        measure(image, watched=["g"])


def test_a_watched_function_may_recurse_through_its_own_call_site(assemble, measure):
    image = assemble(
        f="movs r0, #3; b h",
        h="push {r4, lr}; movs r4, r0; bl g; pop {r4, pc}",
        g="push {r4, lr}; subs r0, #1; it ne; blne h; pop {r4, pc}",
    )
    assert measure(image, watched=["g"]).stack_bytes == 48
