"""Our own firmware, driven through its mailbox."""

import pytest

from maskbench_core.chips.profiles import load_profile, profile_names
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_worker.emulator.session import EmulatorSession, StackOverflowError
from maskbench_worker.execute import execute
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image

SOURCE = """
#include <maskbench.h>
uint32_t bytes = 8, calls;
int draw(void) { for (int i = 0; i < 20; i++) calls += mb_random() & 0; return 0; }
int deep(void) { volatile char frame[bytes]; frame[0] = 0; calls++; return frame[0]; }
static int down(volatile int *above) { volatile int here = *above; return down(&here) + here; }
int bottomless(void) { volatile int top = 0; return down(&top); }
int halts(void) { calls++; __asm__ volatile("bkpt 0"); return 0; }
int all(void) { static volatile int never; return never ? deep() + bottomless() + halts() : draw(); }
"""


def outcome(**bench):
    bench = {"function": "all", "sources": ["f.c"], "shares": 2, "flags": ["-fno-inline"], **bench}
    sweep = expand(parse_config({"bench": bench, "files": {"f.c": SOURCE.encode()}}))
    return execute(sweep.runs[0], sweep.blobs)


@pytest.fixture(scope="module")
def image():
    return Image.load(outcome().artifacts["firmware.elf"])


@pytest.fixture
def session(image):
    with EmulatorSession(image, load_profile("stm32l4r5"), "trng", 10**8) as opened:
        yield opened


@pytest.mark.parametrize("name", profile_names())
def test_the_firmware_boots_on_every_profile_and_the_result_says_how(name):
    result, profile = outcome(profile=name).result, load_profile(name)
    assert (result.status, result.random_bytes, result.stack_bank) == ("ok", 80, profile.stack_bank.name)
    assert (result.clock_hz, result.profile_hash) == (profile.clock_hz, profile.digest())
    assert result.validated == (profile.flash_wait_states == 0) == (not result.notes)


def test_each_call_of_the_prng_is_a_word():
    result = outcome(rng="prng").result
    assert (result.random_bytes, result.rng_wait_cycles) == (80, 0)


def test_the_firmwares_own_counter_agrees(session):
    measurement = session.call("draw", seed=1)
    counted, overhead = (int.from_bytes(session.read("mb_mailbox")[at : at + 4], "little") for at in (8, 12))
    empty_function = 1 + 2
    assert counted - overhead == measurement.cycles - empty_function


def test_an_overflow_says_what_was_there_and_what_is_needed(session):
    frame = session.call("deep", seed=1).stack_bytes - 8
    session.write("bytes", (300_000).to_bytes(4, "little"))
    with pytest.raises(StackOverflowError, match=r"in deep at \S*f.c:5") as caught:
        session.call("deep", seed=1)
    assert 190_000 < caught.value.available < 192 * 1024
    assert session.stack_needed("deep", 1) == 300_000 + frame
    assert session.stack_needed("bottomless", 1) is None


def test_a_failed_call_leaves_no_trace(session):
    before = session.call("draw", seed=1)
    with pytest.raises(RunFailedError, match=r"breakpoint.*in halts"):
        session.call("halts", seed=1)
    assert session.read("calls") == bytes(4)
    assert session.call("draw", seed=1) == before
