"""The TRNG as a timed peripheral."""

import pytest

from maskbench_core.chips.profiles import load_profile
from maskbench_worker.emulator.machine import Machine
from maskbench_worker.failure import RunFailedError

DRAW = "1: ldr r2, [r1, #4]; cmp r2, #1; bne 1b; ldr r2, [r1, #8]"
#: A failed poll: a load with its peripheral wait, a compare and a taken branch.
POLL_CYCLES = 3 + 1 + 2


@pytest.fixture(scope="module")
def drawing(assemble):
    def build(words, between=""):
        loop = f"2: {DRAW}; eors r0, r2; {between}; subs r3, #1; bne 2b"
        return assemble(f=f"ldr r1, =0x50060800; movs r0, #0; movw r3, #{words}; {loop}; bx lr")

    return build


def test_the_l4r5_holds_two_batches_then_makes_four_words_per_213_cycles(drawing, measure):
    assert measure(drawing(8)).rng_wait_cycles == 0
    assert measure(drawing(9)).rng_wait_cycles > 0
    extra = measure(drawing(412)).cycles - measure(drawing(12)).cycles
    assert abs(extra - 100 * 213) < POLL_CYCLES


def cycles_of_loop(words, idle, next_word_at):
    """The loop of `drawing`, played poll by poll. `next_word_at` gets the times of the reads so far."""
    now, reads = 0, []
    for _ in range(words):
        now += 3
        while reads and now < next_word_at(reads):
            now += POLL_CYCLES
        now += 1 + 1 + 3  # CMP, BNE and the read
        reads.append(now)
        now += 1 + idle + 1 + 2  # EORS, the NOPs, SUBS and BNE
    return now


@pytest.mark.parametrize("idle", [0, 3, 8, 9, 13, 20])
def test_the_f407_makes_a_word_on_a_beat_of_21_cycles_whenever_it_is_read(drawing, measure, idle):
    def next_beat(reads):
        return reads[-1] + 21 - (reads[-1] - reads[0]) % 21

    one, many = (measure(drawing(n, "nop;" * idle), profile="stm32f407").cycles for n in (1, 50))
    assert many - one == cycles_of_loop(50, idle, next_beat) - cycles_of_loop(1, idle, next_beat)


@pytest.mark.parametrize(("profile", "word_cycles"), [("stm32f407", 21), ("stm32f407-168mhz", 147)])
def test_a_tight_loop_gets_a_word_per_42_clocks_of_48_mhz(drawing, measure, profile, word_cycles):
    # On a board at 24 MHz, Schwabe and Stoffelen's masked AES takes 6,879 cycles for 328 words.
    extra = measure(drawing(338), profile=profile).cycles - measure(drawing(10), profile=profile).cycles
    assert abs(extra - 328 * word_cycles) < POLL_CYCLES


def test_the_f407_saves_up_only_one_word_during_a_rest(assemble, measure):
    rest = ".rept 200; nop; .endr"
    image = assemble(f=f"ldr r1, =0x50060800; {DRAW}; {rest}; {DRAW}; {DRAW}; {DRAW}; bx lr")
    assert measure(image, profile="stm32f407").rng_wait_cycles > 0


@pytest.mark.parametrize("rng", ["trng", "zero", "53.25", "1000"])
@pytest.mark.parametrize("profile", ["stm32l4r5", "stm32f407"])
def test_waiting_is_exactly_what_a_free_generator_saves(drawing, measure, profile, rng):
    image = drawing(100)
    timed, free = measure(image, profile=profile, rng=rng), measure(image, profile=profile, rng="free")
    assert timed.rng_wait_cycles == timed.cycles - free.cycles > 0
    assert (timed.random_words, free.random_words, free.rng_wait_cycles) == (100, 100, 0)


def test_work_between_draws_hides_the_wait(drawing, measure):
    assert measure(drawing(100, ".rept 50; nop; .endr")).rng_wait_cycles == 0


def test_a_number_is_a_one_word_generator_that_starts_at_each_read(drawing, measure):
    def after_read(reads):
        return reads[-1] + 21

    one, many = (measure(drawing(n), profile="stm32f407", rng="21").cycles for n in (1, 50))
    assert many - one == cycles_of_loop(50, 0, after_read) - cycles_of_loop(1, 0, after_read)


def test_a_fraction_of_a_cycle_counts(drawing, measure):
    # The first poll comes 7 cycles after the read.
    assert measure(drawing(50), rng="7").rng_wait_cycles == 0
    assert measure(drawing(50), rng="7.25").rng_wait_cycles == 49 * POLL_CYCLES


def test_words_depend_on_the_seed_alone(drawing, measure):
    image = drawing(20)
    assert measure(image, seed=5).returned == measure(image, seed=5, rng="free").returned
    assert measure(image, seed=5).returned != measure(image, seed=6).returned
    assert measure(image, rng="zero").returned == 0


@pytest.mark.parametrize("profile", ["stm32l4r5", "stm32l4r5-120mhz", "stm32f407"])
def test_a_call_does_not_depend_on_the_calls_before_it(drawing, call_on, profile):
    with Machine(drawing(31), load_profile(profile), "trng") as machine:
        first, _, again = call_on(machine), call_on(machine, seed=2), call_on(machine)
    assert first == again


def test_one_poll_may_serve_a_whole_batch(assemble, measure):
    burst = f"ldr r1, =0x50060800; {DRAW}; ldr r0, [r1, #8]; ldr r3, [r1, #8]; subs r0, r3; bx lr"
    measurement = measure(assemble(f=burst))
    assert measurement.random_words == 3
    assert measurement.returned != 0


def test_reading_too_early_gives_no_word(assemble, call_on):
    image = assemble(f=f"ldr r1, =0x50060800; {DRAW}\nldr r0, [r1, #8]\nbx lr")
    with Machine(image, load_profile("stm32f407"), "trng", strict_rng=False) as machine:
        measurement = call_on(machine)
    assert (measurement.returned, measurement.random_words) == (0, 1)
    with (
        Machine(image, load_profile("stm32f407"), "trng") as machine,
        pytest.raises(RunFailedError, match=r"before a word was ready, in f at .*image.S:6 "),
    ):
        call_on(machine)
