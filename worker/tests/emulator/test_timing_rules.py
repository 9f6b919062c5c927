"""Each rule of docs/cycle-model.md, with the cycles of each instruction worked out from it."""

import pytest

from maskbench_core.chips.profiles import load_profile, parse_profile

# r0 points into SRAM1, r1 into SRAM3, r2 at the RNG; r3 is 4, and Z is set.
SET_UP = """
    push {r4-r7, lr}
    ldr r0, =0x20000100
    ldr r1, =0x20040100
    ldr r2, =0x50060800
    str r0, [r0]
    movs r3, #4
    cmp r3, #4
    .balign 4
    nop.w
"""

RULES = {
    "alu": ("adds r4, r3, r3; eor.w r5, r4, r3, lsl #3; ubfx r6, r5, #1, #4", [1, 1, 1]),
    "multiply": ("mul r4, r3, r3; mla r5, r4, r3, r4; umaal r4, r5, r3, r3; smlad r4, r5, r3, r4", [1] * 4),
    "vmov": ("vmov s0, r3; vmov r4, s0; vmov s2, s3, r4, r3", [1, 1, 2]),
    "load": ("ldr r4, [r0]; nop; ldrb r5, [r0, r3]", [2, 1, 2]),
    "loads_overlap": ("ldr r4, [r0]; ldrh r5, [r0, #4]; vldr s0, [r0, #8]", [2, 1, 1]),
    "store_overlaps_load": (
        "ldr r4, [r0]; str r4, [r0, #4]; nop; ldr r4, [r0]; str r4, [r0, r3]",
        [2, 0, 1, 2, 1],
    ),
    "no_overlap_across_banks": ("ldr r4, [r1]; ldr r5, [r0]", [3, 2]),
    "no_overlap_with_flash": ("ldr r4, =0x12345678; ldr r5, [r0]", [2, 2]),
    "no_overlap_on_loaded_address": ("ldr r4, [r0]; ldr r5, [r4]", [2, 2]),
    "no_overlap_on_written_back_address": ("ldr r4, [r0], #4; ldr r5, [r0]", [2, 2]),
    "store": ("str r3, [r0, #4]; str r3, [r0], #4; nop; str r3, [r0, r3]", [1, 1, 1, 2]),
    "load_waits_for_store": ("str r3, [r0, #4]; ldr r4, [r0]", [1, 3]),
    "load_does_not_wait_for_indexed_store": ("str r3, [r0, r3]; ldr r4, [r0]", [2, 2]),
    "multiple": ("ldm r0!, {r4-r6}; stm r0!, {r4, r5}; push {r4-r7}; pop {r4-r7}", [4, 3, 5, 5]),
    "dual_does_not_overlap": (
        "ldr r4, [r0]; ldrd r4, r5, [r0]; strd r4, r5, [r0]; ldr r4, [r0]",
        [2, 3, 3, 2],
    ),
    "fpu_multiple": ("vldm r0, {s0-s2}; vpush {d0, d1}; vpop {d0, d1}; vldr d0, [r0]", [4, 5, 5, 3]),
    "late_base": ("adds r0, #4; ldr r4, [r0]; adds r0, #4; nop; ldr r4, [r0]", [1, 3, 1, 1, 2]),
    "late_index": ("movs r4, #8; str r3, [r0, r4]", [1, 3]),
    "late_data_is_free": ("movs r4, #8; str r4, [r0]", [1, 1]),
    "bank_wait_once_a_run": ("ldr r4, [r1]; ldr r5, [r1, #4]; nop; ldm r1!, {r4, r5}", [3, 1, 1, 4]),
    "bank_wait_of_a_lone_store_is_hidden": ("str r3, [r1]; nop; str r3, [r1, r3]", [1, 1, 3]),
    "bank_wait_of_a_store_falls_on_the_next_access": (
        "str r3, [r1]; str r3, [r1, #4]; str r3, [r1]",
        [1, 2, 1],
    ),
    "peripheral_wait": ("ldr r4, [r2, #4]; ldr r5, [r2, #8]", [3, 1]),
    "misaligned_access": (
        "ldr r4, [r0, #2]; nop.w; ldr r4, [r0, #1]; nop.w; ldrh r4, [r0, #1]",
        [3, 1, 4, 1, 3],
    ),
    "untaken_branch": ("bne 1f; cbz r3, 1f; nop; 1: nop", [1, 1, 1, 1]),
    "taken_branch": ("beq 1f; udf #0; 1: b 2f; udf #0; 2: nop", [2, 2, 1]),
    "branch_to_the_next_instruction": ("beq 1f; 1: bne 2f; 2: nop", [2, 1, 1]),
    "call_and_return": ("bl 1f; b 2f; 1: bx lr; 2: nop", [2, 2, 2, 1]),
    "cbz": ("cbnz r3, 1f; udf #0; 1: nop", [3, 1]),
    "register_branch": ("adr.w r4, 1f + 1; bx r4; udf #0; 1: nop", [1, 3, 1]),
    "pop_pc": ("bl 1f; b 2f; 1: push {r4, lr}; pop {r4, pc}; 2: nop", [2, 2, 3, 5, 1]),
    "table_branch": ("tbb [pc, r3]; .byte 0, 0, 0, 0, 3, 0; nop", [4, 1]),
    "aligned_wide_target": ("b 1f; udf #0; 1: nop.w", [2, 1]),
    "misaligned_wide_target": ("b 1f; udf #0; udf #0; 1: nop.w", [2, 2]),
    "fetch_queue_runs_dry_once": (
        "ldr r4, [r0]; nop.w; nop.w; nop.w; nop.w; nop.w; nop.w",
        [2, 1, 1, 2, 1, 1, 1],
    ),
    "fetch_queue_keeps_up_when_aligned": ("ldr.w r4, [r0]; nop.w; nop.w; nop.w; nop.w", [2, 1, 1, 1, 1]),
    "it_folds_after_narrow_alu": ("cmp r3, #4; it eq; moveq r4, #1", [1, 0, 1]),
    "it_costs_after_wide_alu": ("cmp.w r3, #4; it eq; moveq r4, #1", [1, 1, 1]),
    "failed_condition": (
        "ittte ne; ldrne r4, [r1]; pushne {r4-r7}; udivne r4, r0, r3; ldreq r4, [r0]",
        [1, 1, 1, 1, 2],
    ),
    "divide_zero": ("movs r4, #0; nop; udiv r5, r4, r3; udiv r5, r3, r4", [1, 1, 2, 2]),
    "divide_by_bit_lengths": ("udiv r5, r3, r0; udiv r5, r3, r3; udiv r5, r0, r3", [3, 5, 11]),
    "divide_longest": ("mvn r4, #0; mov.w r5, #1; udiv r6, r4, r5; sdiv r6, r4, r5", [1, 1, 12, 5]),
    "fpu_arithmetic": (
        "vadd.f32 s0, s1, s2; vmla.f32 s3, s1, s2; vdiv.f32 s4, s1, s2; vsqrt.f32 s5, s1",
        [1, 3, 14, 14],
    ),
    "fpu_result_is_late": ("vmul.f32 s0, s1, s2; vadd.f32 s3, s0, s2", [1, 2]),
    "system": ("mrs r4, primask; msr primask, r4; dsb; isb", [2, 2, 1, 3]),
}


@pytest.fixture(scope="module")
def image(assemble):
    return assemble(
        **{
            name: f"{SET_UP}\n{name}_from:\n{code}\n{name}_to:\nnop\npop {{r4-r7, pc}}"
            for name, (code, _) in RULES.items()
        }
    )


def costs_of(image, measurement, name):
    start, end = (image.symbols[f"{name}_{edge}"].address for edge in ("from", "to"))
    costs = measurement.profile.instructions
    return [cycles for at, cycles in zip(costs.addresses, costs.cycles, strict=True) if start <= at < end]


@pytest.mark.parametrize("name", RULES)
def test_rule(image, measure, name):
    assert costs_of(image, measure(image, name), name) == RULES[name][1]


def test_the_window_runs_from_the_first_instruction_through_the_return(assemble, measure):
    measurement = measure(assemble(f="movs r0, #0; subs r0, #7; bx lr"))
    assert (measurement.cycles, measurement.instructions, measurement.returned) == (4, 3, -7)


def test_the_profile_places_the_stack_and_sets_the_waits(assemble, measure):
    image = assemble(f="push {r4, r5}; nop; pop {r4, r5}; bx lr")
    in_sram3 = parse_profile(b'name = "x"\nextends = "stm32l4r5"\nplacement = { stack = "sram3" }', "x")
    assert measure(image).cycles == 3 + 1 + 3 + 2
    assert measure(image, profile=in_sram3).cycles == 4 + 1 + 4 + 2


def slow_flash(**accelerator):
    profile = load_profile("stm32f407-168mhz")
    return profile.model_copy(update={"accelerator": profile.accelerator.model_copy(update=accelerator)})


# 64 bytes of code, which is four lines of flash.
STRAIGHT = ".rept 31; nop; .endr; bx lr"
STRAIGHT_CYCLES, WAIT_STATES = 31 + 2, 5


def test_each_flash_line_waits_without_the_accelerator(assemble, measure):
    profile = slow_flash(prefetch=False, instruction_lines=0)
    assert measure(assemble(f=STRAIGHT), profile=profile).cycles == STRAIGHT_CYCLES + 4 * WAIT_STATES


def test_prefetch_hides_all_but_the_first_line_of_narrow_code(assemble, measure):
    assert measure(assemble(f=STRAIGHT), profile=slow_flash()).cycles == STRAIGHT_CYCLES + WAIT_STATES


def test_wide_code_outruns_the_prefetcher(assemble, measure):
    # A line takes 6 cycles to read and 4 to run, so each after the first loses 2.
    image = assemble(f=".rept 15; nop.w; .endr; bx lr")
    assert measure(image, profile=slow_flash()).cycles == 15 + 2 + WAIT_STATES + 3 * 2


@pytest.mark.parametrize(("lines", "misses"), [(4, 4), (3, 4 * 10)])
def test_a_loop_waits_once_if_the_cache_holds_it(assemble, measure, lines, misses):
    image = assemble(f="movs r0, #10; 1: .rept 28; nop; .endr; subs r0, #1; bne 1b; bx lr")
    slow = measure(image, profile=slow_flash(prefetch=False, instruction_lines=lines))
    assert slow.cycles - measure(image, profile="stm32f407").cycles == misses * WAIT_STATES


@pytest.mark.parametrize(("lines", "cycles"), [(8, [7, 1, 2]), (0, [7, 1, 7])])
def test_constants_have_their_own_cache(assemble, measure, lines, cycles):
    image = assemble(f="nop; nop; f_from: ldr r0, =0x12345678; nop; ldr r1, =0x12345678; f_to: bx lr")
    assert (
        costs_of(image, measure(image, profile=slow_flash(prefetch=False, data_lines=lines)), "f") == cycles
    )
