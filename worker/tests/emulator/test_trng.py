"""The TRNG as a timed peripheral."""

import pytest

from maskbench_core.profiles import load_profile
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


@pytest.mark.parametrize(("profile", "word_cycles"), [("stm32f407", 20), ("stm32f407-168mhz", 140)])
def test_the_f407_needs_40_clocks_of_48_mhz_after_each_read(drawing, measure, profile, word_cycles):
    # After reading DR come EORS, SUBS, BNE and a first poll; after a good poll, CMP, BNE and the read.
    first_poll, to_read = 1 + 1 + 2 + 3, 1 + 1 + 3
    polls = -(-(word_cycles - first_poll) // POLL_CYCLES)
    extra = measure(drawing(110), profile=profile).cycles - measure(drawing(10), profile=profile).cycles
    assert extra == 100 * (first_poll + polls * POLL_CYCLES + to_read)


@pytest.mark.parametrize("rng", ["trng", "zero", "53.25", "1000"])
@pytest.mark.parametrize("profile", ["stm32l4r5", "stm32f407"])
def test_waiting_is_exactly_what_a_free_generator_saves(drawing, measure, profile, rng):
    image = drawing(100)
    timed, free = measure(image, profile=profile, rng=rng), measure(image, profile=profile, rng="free")
    assert timed.rng_wait_cycles == timed.cycles - free.cycles > 0
    assert (timed.random_words, free.random_words, free.rng_wait_cycles) == (100, 100, 0)


def test_work_between_draws_hides_the_wait(drawing, measure):
    assert measure(drawing(100, ".rept 50; nop; .endr")).rng_wait_cycles == 0


def test_a_number_is_a_one_word_generator(drawing, measure):
    assert measure(drawing(50), rng="20") == measure(drawing(50), profile="stm32f407")


def test_a_fraction_of_a_cycle_counts(drawing, measure):
    # The first poll comes 7 cycles after the read.
    assert measure(drawing(50), rng="7").rng_wait_cycles == 0
    assert measure(drawing(50), rng="7.25").rng_wait_cycles == 49 * POLL_CYCLES


def test_words_depend_on_the_seed_alone(drawing, measure):
    image = drawing(20)
    assert measure(image, seed=5).returned == measure(image, seed=5, rng="free").returned
    assert measure(image, seed=5).returned != measure(image, seed=6).returned
    assert measure(image, rng="zero").returned == 0


@pytest.mark.parametrize("profile", ["stm32l4r5", "stm32l4r5-120mhz"])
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
