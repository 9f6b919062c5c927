"""The decoder against Capstone's text. The emulator's timing and the tracer both rest on it."""

import ctypes
import re
import struct
from random import Random

from capstone import CS_ARCH_ARM, CS_MODE_MCLASS, CS_MODE_THUMB, Cs

from maskbench_worker.emulator.abi import fields, find_or_build
from maskbench_worker.native.build import EMULATOR

OPS = re.findall(r"^    OP_(\w+),", (EMULATOR.folder / "thumb/insn.h").read_text(), re.MULTILINE)
ADDRESS, LITERALS = 0x0800_1002, 0x0800_1004
SP, LR, PC, S0, NONE, ALWAYS = 13, 14, 15, 16, 48, 14
CORE = [*(f"r{n}" for n in range(9)), "sb", "sl", "fp", "ip", "sp", "lr", "pc"]
REGISTER = rf"\b(?:[sd]\d+|{'|'.join(CORE)})\b"
CONDITIONS = ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"]
SHIFTS = ["lsl", "lsr", "asr", "ror", "rrx"]


class Insn(ctypes.Structure):
    _fields_ = (
        *fields(ctypes.c_uint64, "reads writes"),
        *fields(ctypes.c_uint32, "address imm writeback"),
        *fields(ctypes.c_uint8, "size op condition flags d d2 n m a a2 shift_type shift lowest width"),
        *fields(ctypes.c_uint8, "overflow mask imm_sets_carry swaps_n swaps_m is_signed rounds must_align"),
        *fields(ctypes.c_uint8, "uses_fpu jumps indirect bytes count"),
        ("list", ctypes.c_uint8 * 32),
    )


#: Mnemonics, their operation, and what their registers are, by how many they name. `d=n` is both.
#: A named group sets the field of its name where it matches. `{0}` is the first group, in capitals.
BINARY = ("d n m", "d=n m", "d=n")
FORMS = [
    ("(and|bic|orr|orn|eor|add|adc|sub|sbc|rsb)(?:w|(?P<flags>s))?", "{0}", *BINARY),
    ("movw|mov(?P<flags>s)?", "ORR", "d m", "d"),
    ("mvn(?P<flags>s)?", "ORN", "d m", "d"),
    *(
        (f"(?P<flags>{name})", op, "n m", "n")
        for name, op in [("cmp", "SUB"), ("cmn", "ADD"), ("tst", "AND"), ("teq", "EOR")]
    ),
    ("(?:lsl|lsr|asr|ror|rrx)(?P<flags>s)?", "SHIFT", *BINARY),
    ("adr", "ORR", "d"),
    ("movt", "PKHBT", "d=n"),
    ("(pkhbt|pkhtb|sel)", "{0}", "d n m"),
    ("(qd?add|qd?sub)", "{0}", "d m n"),
    ("(rev|rev16|revsh|rbit|clz)", "{0}", "d m"),
    ("(?:u|(?P<is_signed>s))xta?[bh]", "EXTEND", "d n m", "d m"),
    ("(?:u|(?P<is_signed>s))xta?b16", "EXTEND16", "d n m", "d m"),
    ("(?:u|(?P<is_signed>s))sat", "SATURATE", "d m"),
    ("(?:u|(?P<is_signed>s))sat16", "SATURATE16", "d m"),
    ("(?:u|(?P<is_signed>s))bfx", "EXTRACT", "d n"),
    ("bf[ic]", "INSERT", "d=m n", "d=m"),
    ("(?:u[qh]?|(?P<is_signed>sh?|q))(?:add8|add16|(?P<swaps_m>asx))", "PARALLEL_ADD", "d n m"),
    ("(?:u[qh]?|(?P<is_signed>sh?|q))(?:sub8|sub16|(?P<swaps_m>sax))", "PARALLEL_SUB", "d n m"),
    ("(?:u|(?P<is_signed>s))div", "DIVIDE", "d n m"),
    *(
        (pattern, op, "d n m a", "d n m")
        for pattern, op in [
            ("mla|mul(?P<flags>s)?", "MLA"),
            ("mls", "MLS"),
            ("usada?8", "USADA8"),
            ("sm(?:la|ul)(?:b|(?P<swaps_n>t))(?:b|(?P<swaps_m>t))", "SMLAXY"),
            ("sm(?:la|ul)w(?:b|(?P<swaps_m>t))", "SMLAW"),
            ("sm[lu](ad|sd)(?P<swaps_m>x)?", "SML{0}"),
            ("smm(?:la|ul)(?P<rounds>r)?", "SMMLA"),
            ("smmls(?P<rounds>r)?", "SMMLS"),
        ]
    ),
    ("([su])mull", "{0}MLAL", "d d2 n m"),
    ("([su]mlal|umaal)", "{0}", "d=a d2=a2 n m"),
    ("smlal(?:b|(?P<swaps_n>t))(?:b|(?P<swaps_m>t))", "SMLAXY", "d=a d2=a2 n m"),
    ("sml([as])ld(?P<swaps_m>x)?", "SML{0}D", "d=a d2=a2 n m"),
    (f"b|bx|b(?:{'|'.join(CONDITIONS)})", "BRANCH", "m", ""),
    ("cbn?z", "BRANCH", "n"),
    ("blx?", "CALL", "m", ""),
    ("(svc|bkpt|wfi|clrex|dsb|dmb|isb)", "{0}", ""),
    ("(it)[te]*", "IT", ""),
    ("cpsi[de]", "CPS", ""),
    ("yield|wfe|sev|dbg|hint|esb|csdb|sevl", "HINT", ""),
    ("nop", "NOP", ""),
    ("mrs", "MRS", "d"),
    ("msr", "MSR", "n"),
    (r"(vn?ml[as]|vfn?m[as])\.f32", "{0}", "d=a n m"),
    (r"(vn?mul|vadd|vsub|vdiv)\.f32", "{0}", "d n m"),
    (r"(vabs|vneg|vsqrt|vmov)\.f32", "{0}", "d m", "d"),
    (r"(vcmpe?)\.f32", "{0}", "n m", "n"),
    (r"vcvt[bt]\.f32\.f16", "VCVT_FROM_HALF", "d m"),
    (r"vcvt[bt]\.f16\.f32", "VCVT_TO_HALF", "d=a m"),
    (r"vcvt\.f32\.(?:u|(?P<is_signed>s))\d+", "VCVT_FROM_FIXED", "d m"),
    (r"vcvt(?P<rounds>r)?\.(?:u|(?P<is_signed>s))\d+\.f32", "VCVT_TO_FIXED", "d m"),
    (r"vmov(?:\.32)?", "ORR", "d m", "d d2 n m"),
    ("vmrs", "VMRS", "d", ""),
    ("vmsr", "VMSR", "n"),
]
ACCESS = r"v?(push|pop)|(?:ld|st)r(ex)?s?[bhd]?t?|v(ld|st)r|[vf]?(ld|st)m(ia|db)?x?|tb[bh]|pl[di]w?"
#: Fixed bits and free bits of groups of 32-bit encodings. The small ones would be missed by chance.
GROUPS = [
    *((0xE800_0000, 0x07FF_FFFF), (0xF000_0000, 0x0FFF_FFFF), (0xF800_0000, 0x01FF_FFFF)),
    *((0xF800_0000, 0x017F_F03F), (0xFA00_F000, 0x00FF_0FFF), (0xFB00_0000, 0x00FF_FFFF)),
    *((0xFB00_F000, 0x007F_0F3F), (0xFB90_F0F0, 0x002F_0F0F), (0xEAC0_0000, 0x000F_7FEF)),
    *((0xF300_0000, 0x00EF_7FDF), (0xF320_0000, 0x008F_0F0F), (0xF3AF_8000, 0x0000_0007)),
    *((0xF3BF_8F2F, 0x0000_0040), (0xF3BF_8F4F, 0x0000_0010), (0xF380_8800, 0x000F_0017)),
    *((0xF3EF_8000, 0x0000_0F1F), (0xE8D0_F000, 0x000F_001F), (0xE840_0F00, 0x001F_F0FF)),
    *((0xE8C0_0F40, 0x000F_F01F), (0xFA91_F081, 0x0020_0F30)),
    *((0xE8D0_0F4F, 0x000F_F010), (0xEC00_0A00, 0x01FF_F10F), (0xEE00_0A00, 0x00FF_F1FF)),
    *((0xEEB0_0A40, 0x004F_F0AF), (0xEEB0_0A00, 0x004F_F00F), (0xEC40_0A10, 0x001F_F12F)),
    *((0xEE00_0A10, 0x003F_F180), (0xEEE1_0A10, 0x0010_F000), (0xFA80_F080, 0x003F_0F3F)),
]


def registers_in(text):
    numbers = []
    for name, half in re.findall(rf"({REGISTER})(?:\[(\d)\])?", text):
        if name in CORE:
            numbers.append(CORE.index(name))
        elif name[0] == "s":
            numbers.append(S0 + int(name[1:]))
        else:
            numbers += [S0 + 2 * int(name[1:]) + each for each in ([int(half)] if half else [0, 1])]
    return numbers


def constants_in(text):
    return [int(each, 0) for each in re.findall(r"#(-?\w+)", text)]


def multiple_meaning(name, operands):
    listed, on_stack = registers_in(operands[operands.index("{") :]), "p" in name
    descends, span = "push" in name or "db" in name, 4 * (len(listed) + name.endswith("x"))
    writeback = (-span if descends else span) * (on_stack or "!" in operands)
    return {
        "op": "LOAD_MULTIPLE" if "ld" in name or "pop" in name else "STORE_MULTIPLE",
        "n": SP if on_stack else registers_in(operands)[0],
        "imm": -span * descends,
        "writeback": writeback,
        "list": listed,
        "width": 32,
        "must_align": True,
    }


def access_meaning(name, operands):
    if name.startswith("pl"):
        return {"op": "NOP"}
    if "{" in operands:
        return multiple_meaning(name, operands)
    data, inside, after = re.fullmatch(r"(.*)\[(.*)\](.*)", operands).groups()
    listed, (base, *index), offset = registers_in(data), registers_in(inside), sum(constants_in(inside))
    width = {"b": 8, "h": 16}.get(name.removesuffix("t")[-1], 32)
    meaning = {"op": "LOAD" if "ld" in name else "STORE", "n": base, "list": listed, "width": width}
    meaning |= {"m": index[0], "shift": offset} if index else {"imm": offset}
    meaning |= {"writeback": offset if after == "!" else sum(constants_in(after)), "is_signed": "rs" in name}
    meaning["must_align"] = name[0] == "v" or "ex" in name or len(listed) > 1
    if name.startswith("tb"):
        return meaning | {"op": "TABLE_BRANCH"}
    if "ex" in name:
        meaning |= {"op": meaning["op"] + "_EXCLUSIVE", "list": listed[-1:], "d": [*listed[:-1], NONE][0]}
    elif len(listed) > 1:
        meaning["op"] += "_MULTIPLE"
    return meaning | ({"n": NONE, "imm": LITERALS + offset} if base == PC else {})


def constants_meaning(name, operands, found):
    """What the constants in the text and the details of the mnemonic add to the fields `found` so far."""
    op, constants = found["op"], constants_in(re.sub(r"(lsl|lsr|asr|ror) #\w+", "", operands))
    constant = sum(constants)
    if op == "SHIFT":
        found["shift_type"] = SHIFTS.index(name[:3])
        if constants or name.startswith("rrx"):
            return {"op": "ORR", "n": NONE, "m": registers_in(operands)[-1], "shift": constant or 1}
    elif op in ("EXTRACT", "INSERT"):
        return {"lowest": constants[0], "width": constants[1]}
    elif op.startswith("SATURATE"):
        return {"imm": (1 << constant - found["is_signed"]) - 1}
    elif op.startswith("EXTEND"):
        return {"width": 8 if "b" in name else 16}
    elif op.startswith("PARALLEL"):
        return {"width": 8 if "8" in name else 16, "overflow": 1 if "q" in name else 2 * ("h" in name)}
    elif op.endswith("HALF"):
        return {"lowest": 16 * name.startswith("vcvtt")}
    elif op.endswith("FIXED"):
        rounds = found.get("rounds", not constants)
        return {"imm": constant, "width": 16 if "16" in name else 32, "rounds": rounds}
    elif op == "VMOV" and constants:
        return {
            "op": "VCONSTANT",
            "imm": struct.unpack("I", struct.pack("f", float(operands.split("#")[1])))[0],
        }
    elif op == "BRANCH" and name not in ("b", "bx"):
        conditions = [*(f"b{each}" for each in CONDITIONS), "", "", "cbz", "cbnz"]
        return {"imm": constant, "condition": conditions.index(name)}
    elif name == "adr" or (name in ("addw", "subw") and "pc" in operands):
        return {"op": "ORR", "n": NONE, "imm": LITERALS + (-constant if name == "subw" else constant)}
    elif op == "ORR" and "d2" in found:
        return {"op": "MOVE_TWO"}
    elif op in ("IT", "HINT", "WFI", "CPS", "MRS", "MSR", "DSB", "DMB", "ISB"):
        return {"imm": None, "flags": None}  # Capstone gives their numbers as names
    elif op == "VMRS":
        return {"flags": "apsr" in operands}
    return {"imm": constant << 16 if name == "movt" else constant}


def operation_meaning(name, operands):
    for pattern, op, *layouts in FORMS:
        if not (match := re.fullmatch(pattern, name)):
            continue
        registers = registers_in(operands)
        if layouts == list(BINARY) and re.fullmatch(r"\w+, \w+, #\S+", operands):
            layouts = ["d n"]
        (layout,) = (each.split() for each in layouts if len(each.split()) == len(registers))
        found = {
            slot: number for slots, number in zip(layout, registers, strict=True) for slot in slots.split("=")
        }
        found |= {field: bool(letters) for field, letters in match.groupdict().items()}
        found["op"] = op.format(*(each.upper() for each in match.groups("")))
        if shift := re.search(r", (lsl|lsr|asr|ror|rrx)(?: #(\w+))?", operands):
            found |= {"shift_type": SHIFTS.index(shift[1]), "shift": int(shift[2] or "1", 0)}
        return found | constants_meaning(name, operands, found)
    return {"op": "UNDEFINED"}


def meaning_of(name, operands):
    """The fields that the text stands for. None is any value."""
    meaning = dict.fromkeys(["d", "d2", "n", "m", "a", "a2"], NONE) | {"condition": ALWAYS, "list": []}
    meaning |= dict.fromkeys(["imm", "writeback", "flags", "shift_type", "shift", "lowest", "width"], 0)
    meaning |= dict.fromkeys(["overflow", "swaps_n", "swaps_m", "is_signed", "rounds", "must_align"], 0)
    if max(registers_in(operands), default=0) >= NONE:
        return meaning | {"op": "UNDEFINED"}
    meaning |= (access_meaning if re.fullmatch(ACCESS, name) else operation_meaning)(name, operands)
    op = meaning["op"]
    written = {meaning["d"], meaning["d2"], *meaning["list"] * ("LOAD" in op), *[LR] * (op == "CALL")}
    written |= {meaning["n"]} if meaning["writeback"] else set()
    read = {*(meaning[slot] for slot in ("n", "m", "a", "a2")), *meaning["list"] * ("STORE" in op)}
    if op not in ("MRS", "MSR"):
        for field, numbers in (("reads", read), ("writes", written)):
            meaning[field] = sum(1 << number for number in numbers - {NONE, PC})
    return meaning | {
        "jumps": PC in written or op in ("BRANCH", "CALL", "TABLE_BRANCH"),
        "uses_fpu": name[0] in "vf" and op != "UNDEFINED",
    }


def is_comparable(code, name, operands):
    """Not what is UNPREDICTABLE, or no instruction of the M4, and has a text in Capstone all the same."""
    text = f"{name} {operands}"
    if code <= 0xFFFF:
        # Capstone gives `add r0, sp` the other order of operands.
        return not (name == "bx" and code & 7) and not re.match(r"add (\w+), sp, \1$", text)
    if "pc" in re.sub(r"\[pc(, #\S+)?\]$|, pc\}|^ldr pc|^tb. \[pc|^(add|sub)w \w+, pc", "", text):
        return False
    if re.match("[vf].*{", text):
        return len(registers_in(operands[operands.index("{") :])) + name.endswith("x") == code & 255
    if name.startswith("bf"):
        return (code >> 10 & 28) | (code >> 6 & 3) <= code & 31
    if re.match("rev|rbit|clz", name):
        return code >> 16 & 15 == code & 15
    is_neon, names_no_special_register = code >> 24 & 0xEF == 0xEF, name in ("mrseq", "msreq")
    return not is_neon and not names_no_special_register


def test_the_decoder_reads_what_capstone_reads(full_sweep):
    decode = ctypes.CDLL(str(find_or_build())).thumb_decode
    decode.restype, decode.argtypes = Insn, [ctypes.c_uint32, ctypes.c_uint16, ctypes.c_uint16]
    random, reader = Random(1), Cs(CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_MCLASS)
    codes = [*(range(0xE800) if full_sweep else random.sample(range(0xE800), 4000)), 0xB672, 0xBF30]
    for fixed, free in GROUPS:
        codes += [fixed | random.getrandbits(32) & free for _ in range(20_000 if full_sweep else 500)]
    seen, wrong = set(), []
    for code in dict.fromkeys(codes):
        halves = divmod(code, 1 << 16) if code > 0xFFFF else (code, 0)
        for _, size, mnemonic, operands in reader.disasm_lite(struct.pack("<2H", *halves), ADDRESS, 1):
            name, insn = mnemonic.removesuffix(".w"), decode(ADDRESS, *halves)
            if not is_comparable(code, name, operands):
                continue
            actual = {field: getattr(insn, field) for field, _ in Insn._fields_}
            actual |= {"op": OPS[insn.op], "flags": bool(insn.flags), "list": insn.list[: insn.count]}
            seen.add(actual["op"])
            for field, value in (meaning_of(name, operands) | {"size": size}).items():
                if value is not None and actual[field] != (
                    value % 2**32 if field in ("imm", "writeback") else value
                ):
                    wrong.append(f"{code:04x} {name} {operands}: {field} is {actual[field]}, not {value}")
                    break
    assert not wrong
    assert seen == set(OPS)
