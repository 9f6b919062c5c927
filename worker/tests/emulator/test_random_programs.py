"""The cached fast path equals the stepped model, and both equal a model that shares no code with them."""

from random import Random

import pytest
from capstone import CS_ARCH_ARM, CS_MODE_MCLASS, CS_MODE_THUMB, Cs
from capstone.arm import ARM_OP_MEM, ARM_OP_REG
from unicorn import UC_ARCH_ARM, UC_HOOK_CODE, UC_MODE_THUMB, Uc, arm_const

from maskbench_core.chips.profiles import load_profile
from maskbench_worker.emulator.machine import Machine

PROFILE = load_profile("stm32l4r5").model_copy(
    update={"placement": load_profile("stm32l4r5").placement.model_copy(update={"stack": "sram3"})}
)
CONDITIONS = ["eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"]
# {d} is written, {a} and {b} are read, {n} is 1 to 16, {s} may set flags, and {c} is a condition.
ARITHMETIC = [
    *(
        f"{op}{{s}}{{c}} {{d}}, {{a}}, {{b}}"
        for op in ("add", "sub", "rsb", "adc", "sbc", "lsl", "asr", "ror")
    ),
    *(f"{op}{{s}}{{c}} {{d}}, {{d}}, {{b}}" for op in ("and", "orr", "eor", "bic", "lsr")),
    *(f"{op}{{s}}{{c}} {{d}}, {{a}}, {{b}}, {{shift}} #{{n}}" for op in ("add", "sub", "and", "orn", "eor")),
    *(f"{op}{{s}}{{c}} {{d}}, {{a}}, #{{constant}}" for op in ("add", "sub", "rsb", "orr", "eor", "bic")),
    *(f"{op}{{c}} {{a}}, {{b}}" for op in ("cmp", "cmn", "tst", "teq")),
    *(
        f"{op}{{c}} {{d}}, {{a}}"
        for op in ("mov", "mvn", "uxtb", "sxtb", "uxth", "sxth", "rev", "clz", "rbit")
    ),
    *(f"{op}{{c}} {{d}}, {{a}}, #{{n}}, #{{m}}" for op in ("ubfx", "sbfx", "bfi")),
    *(
        f"{op}{{c}} {{d}}, {{a}}, {{b}}"
        for op in ("mul", "udiv", "sdiv", "uadd16", "smulbb", "uxtab", "sxtah")
    ),
    *(f"{op}{{c}} {{d}}, {{a}}, {{b}}, {{d}}" for op in ("mla", "mls")),
    "{shift}{s}{c} {d}, {a}, #{n}",
    "neg{s}{c} {d}, {a}",
    "movt{c} {d}, #{word}",
    "addw{c} {d}, {a}, #{word}",
    "umull{c} {d}, r12, {a}, {b}",
    "vmov{c} s{n0}, {a}",
    "vmov{c} {d}, s{n0}",
    "vmov{c} s0, s1, {a}, {b}",
    "vmov{c} {d}, r12, s2, s3",
]
# r7 points just below the boundary of SRAM1 and SRAM2, r8 into SRAM3, r9 into flash, and r10 at the RNG.
ACCESSES = [
    *(f"{op}{{c}} {{d}}, [{{ram}}, #{{offset}}]" for op in ("ldr", "ldrh", "ldrsb", "str", "strb", "strh")),
    "ldr{c} {d}, [r9, #{offset}]",
    "ldr{c} {d}, [{ram}, #{n}]",
    "ldrd{c} {d}, r12, [{ram}, #{offset}]",
    "strd{c} {a}, {b}, [{ram}, #{offset}]",
    "ldm{c} {ram}, {{r1, r4, r5}}",
    "vldr{c} s{n0}, [{ram}, #{offset}]",
    "vstr{c} s{n0}, [{ram}, #{offset}]",
]
SEQUENCES = [
    "ubfx r6, {a}, #{n}, #6; ldr {d}, [r7, r6]",
    "lsr r6, {a}, #26; str {b}, [r7, r6]",
    "and r6, {a}, #15; ldrsh {d}, [r7, r6, lsl #2]",
    "tst {a}, #{n}; ite eq; moveq r6, r7; movne r6, r9; ldr {d}, [r6]",
    "and r6, {a}, #60; add r6, r7; str r6, [sp, #12]; {arithmetic}; ldr r6, [sp, #12]; ldr {d}, [r6]",
    "and r6, {a}, #28; str {b}, [r7, r6]; ldr r6, [r7, #8]; and r6, #63; ldr {d}, [r7, r6]",
    "mov r6, {ram}; ldr {d}, [r6], #4; str {a}, [r6, #4]!; ldr {d}, [r6, #-4]",
    "push {{r0, r2, r3}}; {arithmetic}; pop {{r1, r4, r5}}",
    "and r12, {a}, #56; sub sp, sp, r12; str {b}, [sp]; add sp, r12",
    "b{condition} 1f; {arithmetic}; nop; 1:",
    "and r6, {a}, #1; cbz r6, 1f; {arithmetic}; nop; 1:",
    "bl leaf",
]
DRAWS = [
    "1: ldr r6, [r10, #4]; cmp r6, #1; bne 1b; ldr {d}, [r10, #8]",
    "1: ldr r6, [r10, #4]; lsls r6, #31; bpl 1b; ldr r6, [r10, #8]; and r6, #63; ldr {d}, [r7, r6]",
]


def fill(random, template, condition=""):
    data = [f"r{random.randrange(6)}" for _ in range(3)]
    return template.format(
        **dict(zip("dab", data, strict=True)),
        c=condition,
        s="" if condition else random.choice(["", "s"]),
        n=random.randint(1, 16),
        m=random.randint(1, 16),
        n0=random.randrange(4),
        word=random.randrange(4096),
        constant=random.choice([1, 7, 200, 0xFF00, 0x8000_0000, 0x00AB_00AB, 0x5555_5555]),
        shift=random.choice(["lsl", "lsr", "asr", "ror"]),
        ram=random.choice(["r7", "r8", "sp"]),
        offset=4 * random.randrange(12),
        condition=random.choice(CONDITIONS),
        arithmetic=fill(random, random.choice(ARITHMETIC)) if "{arithmetic}" in template else "",
    )


def statement(random, draws):
    if random.random() < 0.8:
        return fill(
            random, random.choice(random.choice([ARITHMETIC, ARITHMETIC, ACCESSES, SEQUENCES + draws]))
        )
    first, pattern = random.randrange(len(CONDITIONS)), "".join(random.choices("te", k=random.randrange(4)))
    conditions = [CONDITIONS[first ^ (letter == "e")] for letter in "t" + pattern]
    body = (fill(random, random.choice(random.choice([ARITHMETIC, ACCESSES])), each) for each in conditions)
    return "; ".join([f"it{pattern} {conditions[0]}", *body])


def program(seed, draws=()):
    random = Random(seed)
    values = [
        *(random.getrandbits(32) for _ in range(6)),
        0,
        0x2002_FFE0,
        0x2004_0000,
        0x0800_0000,
        0x5006_0800,
    ]
    start = [f"movw r{n}, #{value & 0xFFFF}; movt r{n}, #{value >> 16}" for n, value in enumerate(values)]
    body = [statement(random, list(draws)) for _ in range(random.choice([10, 40, 200]))]
    stir = [
        f"add r{n}, r{n}, r11, ror #{5 * n + 1}; eor r{n}, r{n}, r{(n + 1) % 6}, ror #7" for n in range(6)
    ]
    loop = ["movs r11, #12; cmp r11, #0; 9:", *body, *stir, "subs r11, #1; bne 9b"]
    return "\n".join(["push {r4-r11, lr}; sub sp, #68", *start, *loop, "add sp, #68; pop {r4-r11, pc}"])


def programs(assemble, seeds, draws=()):
    return assemble(leaf="adds r0, r1; bx lr", **{f"p{seed}": program(seed, draws) for seed in seeds})


def test_the_fast_path_equals_the_stepped_model(assemble, measure, full_sweep):
    seeds = range(2000 if full_sweep else 120)
    image = programs(assemble, seeds[:500], DRAWS)
    for seed in seeds:
        if f"p{seed}" not in image.symbols:
            image = programs(assemble, seeds[seed : seed + 500], DRAWS)
        measurement = measure(image, f"p{seed}", profile=PROFILE, seed=seed)
        assert sum(measurement.profile.instructions.cycles) == measurement.cycles


def test_every_operation_is_predicted_bit_for_bit_with_its_flags(assemble, measure):
    # Each stands alone in its block, and every flag and bit of its result decides the cost of a load.
    random = Random(1)
    flag_probes = "; ".join(f"it {each}; ldr{each} r6, [r8]" for each in CONDITIONS)
    bit_probes = "; ".join(f"ubfx r6, r0, #{bit}, #1; ldr r6, [r8, r6]" for bit in range(32))
    stir = "mla r1, r1, r1, r11; eor r2, r1, r2, ror #13; add r0, r2, r1, ror #7; ubfx r3, r2, #9, #6"
    blocks = [
        f"{stir}; b 1f; 1: {fill(random, each)}; {probes}; b 1f; 1:"
        for template in ARITHMETIC
        for flags, other in (("s", "r2"), ("", "r3"))
        for each in [
            template.replace("{s}", flags).replace("{d}", "r0").replace("{a}", "r1").replace("{b}", other)
        ]
        for probes in (flag_probes, bit_probes)
    ]
    start = "push {r4-r11, lr}; mov r8, #0x20000000; mvn r1, #99; movs r2, #7; mov r11, #40; 9:"
    image = assemble(f="\n".join([start, *blocks, "subs r11, #1; bne 9b; pop {r4-r11, pc}"]))
    assert measure(image).instructions > 40 * 30 * len(blocks)


def test_most_of_those_programs_do_take_the_fast_path(assemble, call_on):
    with Machine(programs(assemble, range(30), DRAWS), PROFILE, "trng") as machine:
        instructions = sum(call_on(machine, f"p{seed}").instructions for seed in range(30))
        assert 0 < machine.stepped_instructions < instructions / 2


class ReferenceModel:
    """docs/cycle-model.md over Capstone's decoding and stock Unicorn."""

    def __init__(self, image):
        self.image = image
        self.engine = Uc(UC_ARCH_ARM, UC_MODE_THUMB)
        self.engine.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
        for bank in PROFILE.banks:
            self.engine.mem_map(bank.origin, bank.size)
        self.engine.mem_write(PROFILE.flash.origin, image.segments[0].data)
        self.engine.hook_add(UC_HOOK_CODE, self.on_instruction)
        self.decoded = {}
        for function in image.functions:
            reader = Cs(CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_MCLASS)
            reader.detail = True
            code = image.read(function.address, function.size)
            self.decoded |= {insn.address: insn for insn in reader.disasm(code, function.address)}

    def run(self, name):
        self.trace = []
        self.engine.reg_write(arm_const.UC_ARM_REG_SP, PROFILE.stack_bank.end)
        self.engine.reg_write(arm_const.UC_ARM_REG_LR, 0x0810_0001)
        self.engine.emu_start(self.image.symbols[name].address | 1, 0x0810_0000)
        self.cycles, self.last, self.queue = {}, {"kind": "branch"}, 0
        for (insn, values), (following, _) in zip(self.trace, [*self.trace[1:], (None, None)], strict=True):
            address = insn.address + insn.size
            is_branch = insn.insn_name() in ("b", "bl", "bx", "cbz") or insn.op_str.endswith("pc}")
            jumps = is_branch and (following is None or following.address != address)
            self.step(insn, values, jumps)
            while not jumps and address != following.address:  # Unicorn skips failed conditions
                self.step(self.decoded[address], None, False)
                address += self.decoded[address].size
        return self.cycles

    def on_instruction(self, engine, address, size, _):
        insn = self.decoded[address]
        names = {insn.reg_name(register) for register in insn.regs_access()[0]} | {"sp"}
        ids = {name: getattr(arm_const, f"UC_ARM_REG_{name.upper()}", None) for name in names}
        self.trace.append((insn, {name: engine.reg_read(id_) for name, id_ in ids.items() if id_}))

    def step(self, insn, values, jumps):
        name, last = insn.insn_name(), self.last
        registers = [insn.reg_name(each.reg) for each in insn.operands if each.type == ARM_OP_REG]
        written = {insn.reg_name(register) for register in insn.regs_access()[1]}
        cycles, this = 1, {"kind": "other"}
        if name.startswith(("ldr", "str", "ldm", "push", "pop", "vldr", "vstr")):
            if values:
                cycles, this = self.access(insn, values, registers)
                cycles += 2 * jumps
        elif name in ("b", "bl", "bx", "cbz"):
            cycles = (3 if name == "cbz" else 2) if jumps else 1
        elif name in ("udiv", "sdiv"):
            cycles = self.division(name, [values[each] for each in registers[1:]]) if values else 1
        elif name == "it":
            cycles = 0 if last["kind"] == "alu" and last["size"] == 2 else 1
        elif name == "vmov" and len(registers) == 4:
            cycles = 2 if values else 1
        else:
            this = {"kind": "alu", "size": insn.size, "written": written - ({"sp"} - set(registers[:1]))}
        stall = 0
        if insn.size == 4 and insn.address % 4:
            stall = last["kind"] == "branch" or self.queue == 1
            self.queue = max(self.queue - 1, 0)
        elif self.queue:
            self.queue = 3
        self.queue = 0 if jumps else 3 if cycles > 1 else self.queue
        self.cycles[insn.address] = self.cycles.get(insn.address, 0) + cycles + stall
        self.last = {"kind": "branch"} if jumps else this

    @staticmethod
    def division(name, operands):
        if name == "sdiv":
            operands = [min(value, 2**32 - value) for value in operands]
        above, below = (value.bit_length() for value in operands)
        return 2 if 0 in operands else 3 if above < below else 5 + (above - below) // 4

    def access(self, insn, values, registers):
        name, last = insn.insn_name(), self.last
        memory = next((each for each in insn.operands if each.type == ARM_OP_MEM), None)
        if memory:
            base, index = insn.reg_name(memory.mem.base), insn.reg_name(memory.mem.index)
            offset = 0 if "], #" in insn.op_str else memory.mem.disp
            address = values[base] + offset + (values[index] << memory.shift.value if index else 0)
        else:
            base, index = registers.pop(0) if name == "ldm" else "sp", None
            address = values[base] - 4 * len(registers) * (name == "push")
        bank, is_single = PROFILE.bank_at(address), len(registers) == 1
        is_late = bool({base, index} & last.get("written", set()))
        wait = 0 if last.get("bank") == bank else bank.wait
        kind = "multiple" if not is_single else "load" if "ldr" in name else "indexed" if index else "store"
        cycles = {"multiple": 1 + len(registers), "store": 1}.get(kind, 2) + last.get("owed", 0)
        cycles -= is_single and last["kind"] == "load" and last["bank"] == bank and not is_late
        cycles += kind == "load" and last["kind"] == "store"
        cycles += last["kind"] == "alu" and is_late
        if is_single and not name.endswith("b"):
            cycles += address % 2 if name.endswith("h") else (0, 2, 1, 2)[address % 4]
        this = {"kind": kind, "bank": bank}
        if kind == "load":
            this["written"] = {
                *registers,
                *([base] if insn.op_str.endswith("!") or "], #" in insn.op_str else []),
            }
        return (cycles, this | {"owed": wait}) if kind == "store" else (cycles + wait, this)


@pytest.mark.parametrize("seed", range(1000, 1016))
def test_each_instruction_costs_what_an_independent_model_says(assemble, measure, seed):
    image = programs(assemble, [seed])
    costs = measure(image, f"p{seed}", profile=PROFILE).profile.instructions
    assert dict(zip(costs.addresses, costs.cycles, strict=True)) == ReferenceModel(image).run(f"p{seed}")
