"""Random encodings with random and extreme operands, and what Unicorn makes of them."""

import re
import struct
from random import Random

import numpy as np
import unicorn
from capstone import CS_ARCH_ARM, CS_MODE_MCLASS, CS_MODE_THUMB, Cs
from unicorn import arm_const

from maskbench_worker.analyses.witness import Memory, Start
from maskbench_worker.emulator.abi import HOST_RETURN

LANES = 64
FLASH, RAM, RAM_BYTES = 0x0800_0000, 0x2000_0000, 0x4000
#: The registers come from, and go to, the first words of RAM.
BEFORE = [
    0xE89D,
    0x1FFF,
    0xEC9D,
    0x0A20,
    0x45E3,
    0xFA89,
    0xF04A,
    0xE89D,
    0x1FFF,
]  # ldm, vldm, cmp, uadd8, ldm
AFTER = [
    *(0xE88D, 0x1FFF, 0xF240, 0x0000, 0xF240, 0x0101),  # stm; movw r0, #0; movw r1, #1
    # Each condition that holds sets a bit of r0: it; orr r0, r0, r1, lsl #condition
    *(half for k in range(14) for half in (0xBF08 | k << 4, 0xEA40, k >> 2 << 12 | (k & 3) << 6 | 1)),
    *(0xFAA3, 0xF284, 0x900D, 0x920E, 0xA820, 0xEC80, 0x0A20, 0x4770),  # sel, str, str, add, vstm, bx lr
]
#: Fixed bits and free bits of the groups of 32-bit encodings. Small groups would be missed by chance.
WIDE = [
    *((0xE800_0000, 0x01FF_FFFF), (0xEA00_0000, 0x01FF_7FFF), (0xEAC0_0000, 0x000F_7FEF)),
    *((0xF000_0000, 0x05FF_7FFF), (0xF200_0000, 0x05FF_7FFF), (0xF300_0000, 0x00EF_7FDF)),
    *((0xF320_0000, 0x008F_0F0F), (0xF800_0000, 0x01FF_FFFF), (0xF800_0000, 0x017F_F03F)),
    *((0xFA00_F000, 0x007F_0F0F), (0xFA00_F080, 0x007F_0F3F), (0xFA0F_F080, 0x0070_0F3F)),
    *((0xFA80_F000, 0x007F_0F7F), (0xFA80_F000, 0x007F_0F7F), (0xFA80_F080, 0x003F_0F3F)),
    *((0xFB00_0000, 0x007F_FF3F), (0xFB00_F000, 0x007F_0F3F), (0xFB80_0000, 0x007F_FFFF)),
    *((0xFB80_0000, 0x006F_FF0F), (0xFB90_F0F0, 0x002F_0F0F), (0xEA4F_0000, 0x0030_1FFF)),
    *((0xEC00_0A00, 0x01FF_F10F), (0xEE00_0A10, 0x001F_F080), (0xEC40_0A10, 0x001F_F12F)),
    *((0xEEB0_0A40, 0x0040_F02F), (0xEE00_0B10, 0x003F_F000)),
]
#: Branches and the stack are covered by whole programs; the rest is not traced.
LEFT_OUT = re.compile(
    r"(b(l|x|lx|[a-z]{2})?(\.w)? |cb|tb|it|push|pop|svc|udf|bkpt|cps|wf|sev|yield|hint|hlt|set"
    r"|.*(rex|lda|stl|crc)|f|tt|v(ld|st)\d|.*\b(sp|lr|pc|d1[6-9]|d[23]\d)\b)"
)
NAMES = {name: number for number, name in enumerate([*(f"r{n}" for n in range(9)), "sb", "sl", "fp", "ip"])}
EXTREMES = [
    0,
    1,
    31,
    32,
    33,
    255,
    0x7FFF,
    0x8000,
    0x7FFF_FFFF,
    0x8000_0000,
    0x8000_8000,
    0xFFFF_FFFF,
    0x7F80_7F80,
]


def random_instruction(random):
    reader = Cs(CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_MCLASS)
    fixed, free = random.choice([*WIDE, *[(0, 0xFFFF)] * 4, *[(0x4000, 0x07FF)] * 2, (0xB200, 0x08FF)])
    for _ in range(200):
        code = fixed | random.getrandbits(32) & free
        if code >> 20 in (0xFA9, 0xFAB):  # these name their source twice
            code = code & ~0xF0000 | (code & 15) << 16
        halves = [code >> 16, code & 0xFFFF] if code >> 16 else [code]
        for _, size, mnemonic, operands in reader.disasm_lite(struct.pack(f"<{len(halves)}H", *halves), 0, 1):
            text = f"{mnemonic} {operands}"
            if (
                size == 2 * len(halves)
                and not LEFT_OUT.match(text)
                and is_predictable(code, mnemonic, operands)
            ):
                return halves, text
    return random_instruction(random)


def is_predictable(code, mnemonic, operands):
    named = re.findall(r"\b(?:r\d|sb|sl|fp|ip)\b", operands)
    if mnemonic.startswith(("bfi", "bfc", "ubfx", "sbfx")):
        lowest, last = (code >> 10 & 28) | (code >> 6 & 3), code & 31
        return lowest <= last if mnemonic[0] == "b" else lowest + last < 32
    must_differ = "[" in operands or "!" in operands or re.match(r"[su]m(ull|lal|lsld|aal)|vmov", mnemonic)
    return not must_differ or len(set(named)) == len(named)


def random_ram(random, generator, text):
    """For every lane. An access's base points into RAM, at one address for all lanes or at several."""
    ram = generator.integers(1 << 32, size=(LANES, RAM_BYTES // 4), dtype=np.uint32)
    extreme = generator.random((LANES, 13)) < 0.4
    ram[:, :13][extreme] = generator.choice(EXTREMES, extreme.sum())
    if access := re.search(r"\[([a-z]\w)(?:, (\w+))?|^v?(?:ld|st)m\S* (\w+)", text):
        count, alignment = random.choice([1, LANES]), 4 if re.match(r"v|..m|...d", text) else 1
        ram[:, NAMES[access[1] or access[3]]] = RAM + 0x1000 + alignment * generator.integers(64, size=count)
        if access[2]:
            ram[:, NAMES[access[2]]] = generator.integers(64, size=count)
    return ram


def new_chip():
    core = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
    core.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
    core.mem_map(FLASH, 0x1000)
    core.mem_map(RAM, RAM_BYTES)
    return core


def load_program(chip, halves):
    program = [*BEFORE, *halves, *AFTER]
    code = struct.pack(f"<{len(program)}H", *program)
    chip.mem_write(FLASH, code)
    chip.ctl_remove_cache(FLASH, FLASH + 0x1000)
    return code


def in_unicorn(chip, code, ram):
    chip.mem_write(RAM, ram.tobytes())
    chip.reg_write(arm_const.UC_ARM_REG_SP, RAM)
    chip.reg_write(arm_const.UC_ARM_REG_XPSR, 1 << 24)
    chip.emu_start(FLASH | 1, FLASH + len(code) - 2)
    return np.frombuffer(chip.mem_read(RAM, RAM_BYTES), np.uint32)


def start_of(code, ram=bytes(RAM_BYTES)):
    return Start(
        [Memory(RAM, ram)], Memory(FLASH, code + bytes(8)), [*[0] * 13, RAM, HOST_RETURN | 1, *[0] * 33]
    )


def cases(count, prepare=lambda ram, text, generator: ram):
    """Each instruction's text and program, RAM by lane, some lanes, and their RAM afterwards."""
    chip, random, generator = new_chip(), Random(1), np.random.default_rng(1)
    for _ in range(count):
        halves, text = random_instruction(random)
        # A 16-bit `movs Rd, Rm` may not be conditional.
        condition = [0xBF08 | random.randrange(14) << 4] if random.random() < 0.25 and halves[0] > 63 else []
        ram, lanes = (
            prepare(random_ram(random, generator, text), text, generator),
            random.sample(range(LANES), 6),
        )
        try:
            if condition:  # Unicorn refuses nothing that it skips
                in_unicorn(chip, load_program(chip, halves), ram[lanes[0]])
            code = load_program(chip, condition + halves)
            expected = [in_unicorn(chip, code, ram[lane]) for lane in lanes]
        except unicorn.UcError:  # not an instruction of the M4
            continue
        yield f"{text} {[f'{half:04x}' for half in condition + halves]}", code, ram, lanes, expected
