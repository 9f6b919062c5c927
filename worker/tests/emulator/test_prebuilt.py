"""Users' own images: called at a function, or booted."""

import re
from random import Random

import pytest

from maskbench_core.analyses.profiling import RunProfile
from maskbench_core.errors import BadInputError
from maskbench_worker.image.elf import Image
from maskbench_worker.targets.emulator.prebuilt_entry import check_entry

PRELUDE = """
#define R(address) (*(volatile unsigned *)(address))
void reset(void), tick(void);
__attribute__((section(".vectors"))) void (*const vectors[16])(void) =
    {(void (*)(void))STACK, reset, [15] = tick};
static volatile unsigned ticks;
#ifndef TICK
#define TICK ticks++
#endif
void tick(void) { TICK; }
static void put(char c) { while (!(R(STATUS) & 0x80)); R(DATA) = c; }
static void say(const char *text) { while (*text) put(*text++); }
static void number(unsigned n) { if (n > 9) number(n / 10); put('0' + n % 10); }
static int host(int call, const void *block) {
    register int r0 __asm__("r0") = call;
    register const void *r1 __asm__("r1") = block;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}
static void start_ticks(unsigned period) { R(0xE000E014) = period - 1; R(0xE000E018) = 0; R(0xE000E010) = 7; }
"""
CHIPS = {
    "stm32l4r5": ["-DSTACK=0x200A0000", "-DSTATUS=0x4000801C", "-DDATA=0x40008028"],
    "stm32f407": ["-DSTACK=0x2001C000", "-DSTATUS=0x40004400", "-DDATA=0x40004404"],
}


@pytest.fixture
def boot(link_elf, run_elf):
    def run(body, chip="stm32l4r5", flags=(), **bench):
        elf = link_elf(f"{PRELUDE}void reset(void) {{ {body} }}", "main.c", [*CHIPS[chip], *flags])
        return run_elf(elf, **{"profile": chip, **bench})

    return run


def test_a_call_finds_its_data_initialised_and_reports_r0_unjudged(link_elf, run_elf):
    elf = link_elf("int given = -40, zeroed[4]; int f(void) { return given + zeroed[3] - 2; }", "f.c")
    result = run_elf(elf, call="f").result
    assert (result.status, result.returned, result.static_ram_bytes) == ("ok", -42, 20)
    assert (result.stack_bank, result.data_bank, result.validated) == ("sram1", "sram1", True)
    assert result.model_version


def test_a_call_needs_no_vector_table_type_or_size(link_elf, run_elf):
    result = run_elf(link_elf("nop; bare: push {r4}; movs r0, #3; pop {r4}; bx lr"), call="bare").result
    assert (result.cycles, result.instructions, result.stack_bytes, result.returned) == (7, 4, 4, 3)


def test_a_call_must_keep_its_registers(link_elf, run_elf):
    result = run_elf(link_elf("f: movs r5, #0; bx lr"), call="f").result
    assert (result.status, result.cycles) == ("abi_violation", None)
    assert "r5" in result.error


def test_a_called_function_cannot_push_into_its_data(link_elf, run_elf):
    elf = link_elf("f: sub sp, #2048; add sp, #2048; bx lr; .bss; .space 191 * 1024")
    assert "stack overflow: 1,024 bytes" in run_elf(elf, call="f").result.error


@pytest.mark.parametrize("chip", CHIPS)
def test_a_boot_prints_and_ends_at_its_idle_loop(boot, chip):
    result = boot('say("<b>hi</b>\\r\\n\\033[2J\\xff"); for (;;);', chip).result
    assert (result.status, result.output) == ("ok", "<b>hi</b>\n\033[2J\ufffd")
    assert re.match(r"ended in an idle loop, in reset at main.c:\d+", result.notes[0])


@pytest.mark.parametrize(
    ("ending", "note"),
    [
        ('for (;;) __asm__("wfi");', "in an idle loop"),
        ("start_ticks(1000); for (;;);", "in an idle loop"),
        ("", "by returning from the reset handler"),
        ('__asm__("bkpt 0");', "at a breakpoint"),
        ("host(0x18, (void *)0x20026);", "by exiting with status 0"),
        ("int block[] = {0x20026, -3}; host(0x20, block);", "by exiting with status -3"),
    ],
)
def test_clean_endings(boot, ending, note):
    result = boot(ending).result
    assert result.status == "ok"
    assert result.notes[0].startswith(f"ended {note}")


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("while (!ticks);", "timeout", "endless loop"),
        ("for (;;) ticks++;", "timeout", "endless loop"),
        ('__asm__("wfi"); say("woke");', "timeout", "sleeps"),
        ("while (!(R(STATUS) & 0x20));", "timeout", "waits for input at LPUART1+0x1c"),
        ("start_ticks(1000); while (!(R(STATUS) & 0x20));", "timeout", "waits for input"),
        ("while (!(R(0x50060804) & 1));", "timeout", "endless loop"),
        ("while (R(0xE0001004) < 100);", "timeout", "endless loop"),
        ("R(0x40000024);", "fault", "read a result from TIM2+0x24 (0x40000024), a peripheral that is not"),
        ("R(0x40023000) = 1; R(0x40023000);", "fault", "read a result from CRC+0x0"),
        ("R(0x4002041c) = 0x80; R(0x4002041c) |= 1;", "fault", "started a transfer of DMA2"),
        ("while (!(R(0x40013008) & 2)) {}", "timeout", "waits for a flag that never changes at SPI1+0x8"),
        ("(void)R(0x40023800);", "fault", "it is RCC on stm32f407"),
        ('__asm__("vmov s0, r0");', "fault", "FPU is disabled"),
        ("R(0xE000ED0C) = 0x05FA0004;", "fault", "reset the chip"),
        ("host(0x18, (void *)0x20023);", "fault", "aborted"),
        ("host(4, (void *)0x30000000);", "fault", "no memory at 0x30000000"),
    ],
)
def test_firmware_that_goes_wrong_is_explained_and_keeps_its_output(boot, body, status, words):
    result = boot(f'say("before"); {body}').result
    assert (result.status, result.output, result.cycles) == (status, "before", None)
    assert words in result.error
    assert "main.c:" in result.error


def test_endless_printing_is_cut_off(boot):
    result = boot(
        "static char text[4096] = {1}; int block[] = {1, (int)text, 4096}; while (!host(5, block));"
    ).result
    assert result.status == "timeout"
    assert "still printing" in result.error


def test_an_idle_loop_in_a_handler_is_no_clean_end(boot):
    result = boot("start_ticks(100); while (!ticks);", flags=["-DTICK=for(;;)"]).result
    assert result.status == "timeout"
    assert "inside the SysTick handler" in result.error


def test_systick_with_its_interrupt_keeps_the_time_of_the_cycle_counter(boot):
    # As pqm4 reads the time. The odd period makes wraps fall on every instruction of the reading.
    body = """
        R(0xE000EDFC) = 1 << 24; R(0xE0001000) = 1; start_ticks(211);
        unsigned least = -1, most = 0;
        for (int i = 0; i < 5000; i++) {
            unsigned before, now, counter;
            do { before = ticks; now = (before + 1) * 211 - R(0xE000E018); counter = R(0xE0001004); }
            while (before != ticks);
            if (now % 211 == 0) continue;
            if (counter - now < least) least = counter - now;
            if (counter - now > most) most = counter - now;
        }
        number(ticks); put(' '); number(most - least);
    """
    outcome = boot(body)
    ticks, drift = map(int, outcome.result.output.split())
    profile = RunProfile.model_validate_json(outcome.artifacts["profile.json"])
    assert drift == 0
    assert 0 <= outcome.result.cycles // 211 - ticks <= 2
    assert profile.function("tick").calls >= ticks > 500
    assert sum(profile.instructions.cycles) == outcome.result.cycles


def test_an_interrupt_keeps_flags_and_registers(boot):
    work = "unsigned x = 1; for (int i = 0; i < 20000; i++) x = x & 4 ? x * 5 + i : x / 3 + 77777; number(x);"
    assert boot(f"start_ticks(97); {work}").result.output == boot(work).result.output


def test_wfi_sleeps_until_the_next_tick_and_primask_holds_it_back(boot):
    body = 'start_ticks(10000); while (ticks < 5) __asm__("wfi"); __asm__("cpsid i; wfi"); number(ticks);'
    result = boot(f'{body} __asm__("cpsie i; isb"); number(ticks);').result
    assert result.output == "56"
    assert 60_000 < result.cycles < 60_300


def test_semihosting_prints_but_opens_no_file(boot):
    body = """
        int console[] = {(int)":tt", 4, 3}, file[] = {(int)"main.c", 0, 6};
        int line[] = {host(1, console), (int)"one ", 4};
        host(5, line); host(4, "two "); host(3, host(1, file) == -1 ? "3" : "!");
    """
    assert boot(body).result.output == "one two 3"


def test_the_clock_and_wait_states_are_those_that_the_firmware_sets(boot):
    body = """
        R(0x42470040) = 1; while (!(R(0x40023800) & 1 << 17)); /* HSEON, through the bit band */
        R(0x40023804) = 8 | 336 << 6 | 1 << 22 | 7 << 24;
        R(0x40023800) |= 1 << 24; while (!(R(0x40023800) & 1 << 25));
        R(0x40023C00) = 0x705; R(0x40023808) = 2; while ((R(0x40023808) & 12) != 8);
    """
    result = boot(body, "stm32f407").result
    assert (result.clock_hz, result.flash_wait_states, result.validated) == (168_000_000, 5, False)
    assert "not validated" in result.notes[1]
    slow_again = boot(f"{body} R(0x40023808) = 0; R(0x40023C00) = 0; number(12345);", "stm32f407").result
    assert (slow_again.clock_hz, slow_again.output, slow_again.validated) == (16_000_000, "12345", False)


@pytest.mark.parametrize(("divider", "word_cycles"), [(4, 21), (8, 42), (12, 63)])
def test_the_f407s_generator_runs_on_the_clock_that_the_firmware_gives_it(boot, divider, word_cycles):
    def cycles(words):
        body = f"""
            R(0x40023804) = 16 | 192 << 6 | 3 << 16 | {divider} << 24; /* 192 MHz; the core gets 24 */
            R(0x40023800) |= 1 << 24; R(0x40023808) = 2; R(0x40023834) = 64; R(0x50060800) = 4;
            for (int k = 0; k < {words}; k++) {{ while (R(0x50060804) != 1); (void)R(0x50060808); }}
        """
        return boot(body, "stm32f407").result.cycles

    assert cycles(200) - cycles(100) == pytest.approx(100 * word_cycles, abs=6)


def test_an_image_for_a_larger_chip_does_not_fit(boot, link_elf, run_elf):
    assert "stack starts at 0x200a0000" in boot("", profile="stm32f407").result.error
    result = run_elf(link_elf("f: bx lr; .bss; .space 200000"), call="f", profile="stm32f407").result
    assert result.status == "does_not_fit"
    assert ".bss needs 200,000 bytes at 0x20000000" in result.error


@pytest.fixture(scope="module")
def small_elf(link_elf):
    return link_elf("int table[3] = {1}; int encrypt(void) { return table[0]; }", "f.c")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda elf: b"", "is empty"),
        (lambda elf: b":020000040800F2\n", "not an ELF file but Intel HEX"),
        (lambda elf: elf[:30], "is truncated"),
        (lambda elf: elf[:-50], "is truncated"),
        (lambda elf: elf[:4] + b"\2" + elf[5:18] + b"\x3e" + elf[19:], "is for x86-64"),
        (lambda elf: elf[:18] + b"\xf3" + elf[19:], "is for RISC-V"),
        (lambda elf: elf[:5] + b"\2" + elf[6:], "big-endian"),
        (lambda elf: elf[:16] + b"\1" + elf[17:], "an object file"),
    ],
)
def test_a_wrong_file_is_refused_before_it_is_queued(small_elf, run_elf, damage, words):
    with pytest.raises(BadInputError, match=f"^image.elf: .*{words}"):
        run_elf(damage(small_elf), call="encrypt")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("encrpyt", "did you mean 'encrypt'"),
        ("table", "as data"),
        ("0x09000000", "no code at 0x09000000"),
        (None, "no vector table"),
    ],
)
def test_a_wrong_entry_is_named(small_elf, run_elf, call, words):
    result = run_elf(small_elf, call=call).result
    assert result.status == "build_failed"
    assert words in result.error


def test_a_stripped_image_says_so(link_elf):
    with pytest.raises(BadInputError, match="is stripped"):
        check_entry(Image.load(link_elf("f: bx lr", link_flags=["--strip-all"])), "f")


def test_control_characters_in_a_symbol_are_spelt_out(small_elf):
    assert "en\\x1b[2Jt" in Image.load(small_elf.replace(b"encrypt", b"en\x1b[2Jt")).symbols


def test_random_damage_gives_a_result_or_a_message(small_elf, run_elf):
    random, outcomes = Random(1), set()
    interesting = [at for at, byte in enumerate(small_elf) if any(small_elf[max(at - 3, 0) : at + 4])]
    for _ in range(150):
        damaged = bytearray(small_elf)
        for at in random.sample(interesting, 12):
            damaged[at] = random.randrange(256)
        try:
            outcomes.add(run_elf(bytes(damaged), call="encrypt", max_cycles=10_000).result.status)
        except BadInputError:
            outcomes.add("refused")
    assert {"ok", "refused", "build_failed"} <= outcomes


def test_reading_the_rng_without_waiting_is_noted(link_elf, run_elf):
    elf = link_elf("f: ldr r1, =0x50060808; ldr r0, [r1]; ldr r0, [r1]; bx lr")
    result = run_elf(elf, call="f", profile="stm32f407").result
    assert (result.returned, result.random_bytes) == (0, 4)
    assert result.notes == ["reads of the RNG that came too early and got zero: 1"]


@pytest.mark.parametrize(("profile", "dma"), [("stm32f407", 0x40026010), ("stm32l4r5", 0x40020008)])
def test_peripherals_that_are_only_set_up_keep_their_registers_and_are_named(
    run_bench, link_elf, profile, dma
):
    source = f"""#define R(address) (*(volatile unsigned *)(address))
    int f(void) {{ R(0x4000002c) = 999; R(0x40000000) |= 1; R({dma}) |= 0x80; return R(0x4000002c); }}"""
    (result,) = run_bench({"a.elf": link_elf(source, "a.c")}, elf="a.elf", call="f", profile=profile)
    assert (result.status, result.returned) == ("ok", 999)
    assert result.notes == ["set up, but doing nothing here and raising no interrupt: DMA1, TIM2"]
