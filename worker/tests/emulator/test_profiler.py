"""Call trees, instruction costs and listings of real runs."""

import pytest

from maskbench_core.analyses.profiling import RunProfile
from maskbench_core.chips.profiles import load_profile
from maskbench_worker.emulator.machine import Machine
from maskbench_worker.image.listing import annotate

DRAW = "ldr r1, =0x50060800; 1: ldr r2, [r1, #4]; cmp r2, #1; bne 1b; ldr r2, [r1, #8]; bx lr"


def shape(call):
    return (call.name, call.calls, *map(shape, call.children))


def walk(call):
    yield call
    for child in call.children:
        yield from walk(child)


def assert_adds_up(profile, cycles):
    assert profile.cycles == cycles == sum(profile.instructions.cycles)
    assert sum(call.self_cycles for call in walk(profile.tree)) == cycles
    assert sum(function.self_cycles for function in profile.functions) == cycles
    for call in walk(profile.tree):
        assert call.cycles == call.self_cycles + sum(child.cycles for child in call.children)


@pytest.fixture
def profiled(assemble, measure):
    def run(**functions):
        image = assemble(**functions)
        measurement = measure(image)
        assert measure(image, profiled=False) == measurement
        assert_adds_up(measurement.profile, measurement.cycles)
        return measurement.profile

    return run


def test_cycles_calls_and_words_go_to_each_chain_of_callers(profiled):
    profile = profiled(
        f="push {r4, lr}; bl g; bl draw; bl g; pop {r4, pc}",
        g="push {r4, lr}; bl draw; pop {r4, pc}",
        draw=DRAW,
    )
    assert shape(profile.tree) == ("f", 1, ("g", 2, ("draw", 2)), ("draw", 1))
    draw, g = profile.function("draw"), profile.function("g")
    assert (draw.calls, draw.random_words, draw.cycles) == (3, 3, 3 * (2 + 3 + 1 + 1 + 3 + 2))
    assert (g.self_cycles, g.random_words, g.self_random_words) == (2 * (3 + 2 + 5), 2, 0)
    assert profile.function("absent") is None


def test_a_tail_call_is_a_child_and_returns_past_its_caller(profiled):
    profile = profiled(f="push {r4, lr}; bl g; bl g; nop; pop {r4, pc}", g="b h", h="nop; bx lr")
    assert shape(profile.tree) == ("f", 1, ("g", 2, ("h", 2)))
    assert profile.function("h").cycles == 2 * 3


def test_tail_calls_in_a_circle_do_not_deepen_the_tree(profiled):
    profile = profiled(f="movs r0, #200; b g", g="subs r0, #1; it eq; bxeq lr; b h", h="b g")
    assert shape(profile.tree) == ("f", 1, ("g", 200, ("h", 199)))


def test_direct_recursion_is_one_node(profiled):
    profile = profiled(f="movs r0, #100; b g", g="push {r4, lr}; subs r0, #1; it ne; blne g; pop {r4, pc}")
    assert shape(profile.tree) == ("f", 1, ("g", 100))


def test_mutual_recursion_counts_once_and_keeps_the_tree_bounded(profiled):
    step = "push {{r4, lr}}; subs r0, #1; it ne; blne {}; pop {{r4, pc}}"
    profile = profiled(f="movs r0, #200; b g", g=step.format("h"), h=step.format("g"))
    assert profile.function("g").cycles == profile.cycles - profile.tree.self_cycles
    assert len(list(walk(profile.tree))) < 64


def test_a_long_jump_unwinds_the_tree(profiled):
    profile = profiled(
        f="push {r4, lr}; mov r2, sp; adr.w r3, 1f + 1; bl g; 1: bl leaf; pop {r4, pc}",
        g="push {r4, lr}; bl h",
        h="mov sp, r2; bx r3",
        leaf="bx lr",
    )
    assert shape(profile.tree) == ("f", 1, ("g", 1, ("h", 1)), ("leaf", 1))


def test_a_local_subroutine_stays_in_its_function(profiled):
    profile = profiled(
        f="push {r4, lr}; bl g; pop {r4, pc}", g="push {r4, lr}; bl 1f; pop {r4, pc}; 1: bx lr"
    )
    assert shape(profile.tree) == ("f", 1, ("g", 1))
    assert profile.tree.self_cycles == 3 + 2 + 5


def test_code_without_symbols_is_named_by_address(link_elf, run_elf):
    elf = link_elf("push {r4, lr}; bl 1f; pop {r4, pc}; 1: bx lr", link_flags=["--strip-all"])
    profile = RunProfile.model_validate_json(run_elf(elf, call="0x08000001").artifacts["profile.json"])
    assert shape(profile.tree) == ("sub_08000000", 1, ("sub_08000008", 1))
    assert [each.text for each in annotate(elf, profile).instructions][:2] == [
        "push {r4, lr}",
        "bl #0x8000008 <sub_08000008>",
    ]


def test_a_second_profile_forgets_the_first(assemble, call_on):
    with Machine(assemble(f="nop; bx lr", g="bx lr"), load_profile("stm32l4r5"), "trng") as machine:
        call_on(machine), call_on(machine, profiled=False)
        assert call_on(machine, "g").profile.instructions.cycles == [2]


@pytest.mark.parametrize("dwarf", ["-gdwarf-4", "-gdwarf-5"])
def test_a_listing_gives_each_instruction_its_source_line(link_elf, run_elf, dwarf):
    source = (
        "volatile int x;\nint f(void) {\n  for (int i = 0; i < 1000; i++)\n    x = x * 3 + 1;\n  return 0;\n}"
    )
    elf = link_elf(source, "loop.c", flags=[dwarf])
    profile = RunProfile.model_validate_json(run_elf(elf, call="f").artifacts["profile.json"])
    listing = annotate(elf, profile)
    assert (listing.lines[0].function, listing.lines[0].file, listing.lines[0].line) == ("f", "loop.c", 4)
    assert sum(line.cycles for line in listing.lines) == profile.cycles
    assert [each.executions for each in listing.instructions if each.text.startswith("str")] == [1000]


def test_a_variant_splits_into_the_components_that_it_declares(run_bench):
    (result,) = run_bench(family="a2b", variants="bc22-bitsliced", shares=2, params={"batch": 32})
    parts = {part.name: part for part in result.components}
    assert sum(part.cycles for part in parts.values()) == result.cycles
    assert sum(part.random_bytes for part in parts.values()) == result.random_bytes
    assert parts["transposition"].cycles > parts["transposition"].random_bytes == 0
