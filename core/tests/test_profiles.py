import pytest

from maskbench_core.chips.profiles import load_profile, parse_profile, profile_names, profile_source
from maskbench_core.errors import BadInputError

L4R5 = profile_source("stm32l4r5").decode()


@pytest.mark.parametrize("name", profile_names())
def test_a_saved_copy_is_the_same_profile(name):
    assert parse_profile(profile_source(name), "copy.toml") == load_profile(f" {name.upper()}")
    assert load_profile(name).name == name


def test_the_chips_have_their_data_sheets_memory():
    kibibytes = {name: [bank.size >> 10 for bank in load_profile(name).banks] for name in profile_names()}
    assert kibibytes["stm32f407"] == kibibytes["stm32f415"] == [1024, 112, 16, 64]
    assert kibibytes["stm32l4r5"] == [2048, 192, 64, 384]


@pytest.mark.parametrize(
    "data",
    [
        L4R5.replace("\n", "\r\n").encode("utf-8-sig"),
        L4R5.encode("utf-16"),
        L4R5.replace("clock_hz = 16_000_000", 'Clock_Hz = " 16000000"').replace("[trng]", "[TRNG]").encode(),
        L4R5.replace("= 0x2000_0000", '= "0x20000000"')
        .replace('stack = "sram1"', 'stack = "SRAM1 "')
        .encode(),
        b'name = "stm32l4r5"\nEXTENDS = " STM32L4R5"\n[Placement]\nStack = "sram1"',
    ],
)
def test_a_profile_reads_as_people_save_it(data):
    assert parse_profile(data, "mine.toml").digest() == load_profile("stm32l4r5").digest()


def test_extending_changes_only_what_is_listed():
    mine = parse_profile(b'name = "mine"\nextends = "stm32l4r5"\nplacement.stack = "sram3"', "mine.toml")
    assert (mine.stack_bank.name, mine.data_bank.name, mine.clock_hz) == ("sram3", "sram1", 16_000_000)
    assert mine.digest() != load_profile("stm32l4r5").digest()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("clock_hz = 16", "clok_hz = 16", "clok_hz: .*did you mean 'clock_hz'"),
        ('stack = "sram1"', 'stack = "sram4"', "placement.stack: unknown bank 'sram4'"),
        ("origin = 0x2003_0000", "origin = 0x2002_0000", "sram1 and sram2 overlap"),
        ("origin = 0x2004_0000", "origin = 0x4000_0000", "peripherals"),
        ("size = 0x3_0000", "size = 1000", r"ram\[1\].size: must be a multiple of 1024"),
        ("size = 0x6_0000", "size = 0x1000_0000", r"ram\[3\].size"),
        ('name = "sram2"', 'name = "sram1"', "same name"),
        ('platform = "stm32l4r5"', 'platform = "stm32l4"', "did you mean 'stm32l4r5'"),
        ('platform = "stm32l4r5"', 'extends = "stm32f40"', "extends: .*did you mean 'stm32f407'"),
        ("batch_words = 4", "batch_words = 0", "trng.batch_words"),
        ("read_bytes = 8", "read_bytes = 12", "power of two"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(old, new, words):
    with pytest.raises(BadInputError, match=f"^mine.toml: .*{words}"):
        parse_profile(L4R5.replace(old, new).encode(), "mine.toml")
