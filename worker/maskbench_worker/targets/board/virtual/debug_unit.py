"""What a debugger sees of the virtual chip: CoreSight's tables, halting, and the bus (ARMv7-M, part C)."""

import struct

from pyocd.core import exceptions

from maskbench_worker.targets.board.chips import DBGMCU_IDCODE, device_id_of
from maskbench_worker.targets.board.virtual.core import BusError, Core
from maskbench_worker.targets.board.virtual.options import LOADER_REGISTER, SEED_REGISTER, Options

_AIRCR, _DFSR = 0xE000_ED0C, 0xE000_ED30
_DHCSR, _DCRSR, _DCRDR, _DEMCR = range(0xE000_EDF0, 0xE000_EE00, 4)
_DWT_CTRL = 0xE000_1000
_DEBUG_KEY, _RESET_REQUEST = 0xA05F, 0x05FA_0004
_C_DEBUGEN, _C_HALT, _C_STEP = 1, 2, 4
_S_REGRDY, _S_HALT, _S_LOCKUP, _S_RESET = 1 << 16, 1 << 17, 1 << 19, 1 << 25
_WRITES_REGISTER, _CATCH_RESET = 1 << 16, 1
_DFSR_HALTED, _DFSR_BKPT, _DFSR_CAUGHT = 1, 2, 8
_ROM_TABLE, _SCS, _DWT = 0xE00F_F000, 0xE000_E000, 0xE000_1000
_CORE_PERIPHERALS = 0xE000_0000
_ARM, _ST = 0x43B, 0x020
_FEATURES = {
    0xE000_ED6C: 0x0111_1131,  # ID_ISAR3: DSP
    0xE000_ED90: 0x0000_0800,  # MPU_TYPE: eight regions
    0xE000_EF40: 0x1011_0021,  # MVFR0: single precision
}


def _component(base: int, designer: int, part: int, kind: int) -> dict[int, int]:
    """Its peripheral and component ids, a byte to a word."""
    peripheral = part | (designer & 0x7F) << 12 | 1 << 19 | designer >> 8 << 32
    ids = peripheral.to_bytes(8, "little")
    in_order = ids[4:] + ids[:4] + (0xB105_000D | kind << 12).to_bytes(4, "little")
    return {base + 0xFD0 + 4 * index: byte for index, byte in enumerate(in_order)}


class DebugUnit:
    """The core runs a slice each time that DHCSR is read. It has no breakpoint unit, and cannot step."""

    def __init__(self, options: Options) -> None:
        self._faults = options.faults
        self._core = Core(options)
        self.is_plugged_in, self._is_asleep = True, "asleep" in options.faults
        self._is_halted = self._was_reset = self._is_loading = self._is_measuring = False
        device_id = device_id_of(options.profile) or 0
        self._constants = {
            **{
                _ROM_TABLE + 4 * k: (base - _ROM_TABLE) % (1 << 32) | 3 for k, base in enumerate((_SCS, _DWT))
            },
            **_component(_ROM_TABLE, *((_ST, device_id) if device_id else (_ARM, 0x4C4)), kind=1),
            **_component(_SCS, _ARM, 0x00C, kind=14),
            **_component(_DWT, _ARM, 0x002, kind=14),
            **_FEATURES,
            DBGMCU_IDCODE: device_id and 0x1000_0000 | device_id,
        }
        # What the debugger writes to the last two stays here. On silicon it would start the cycle counter,
        # and so hide firmware that forgets to.
        self._own = dict.fromkeys((_DHCSR, _DCRDR, _DFSR, SEED_REGISTER, _DEMCR, _DWT_CTRL), 0)

    def reset(self) -> None:
        self._core.reset()
        self._was_reset, self._is_loading, self._is_measuring = True, False, False
        self._is_halted = bool(self._own[_DEMCR] & _CATCH_RESET and self._own[_DHCSR] & _C_DEBUGEN)
        self._own[_DFSR] |= _DFSR_CAUGHT * self._is_halted

    def read(self, address: int, size: int) -> bytes:
        self._check_access(address)
        if self._is_asleep and address < _CORE_PERIPHERALS:
            return bytes(size)
        try:
            if self._core.has_memory_at(address):
                return self._core.read_memory(address, size)
            words = [self._read_word(at) for at in range(address & ~3, address + size, 4)]
        except BusError:
            raise exceptions.TransferFaultError(fault_address=address) from None
        return struct.pack(f"<{len(words)}I", *words)[address % 4 :][:size]

    def write(self, address: int, data: bytes) -> None:
        self._check_access(address)
        try:
            if self._core.has_memory_at(address):
                self._core.write_memory(address, data, into_flash=self._is_loading)
            elif len(data) < 4:
                self._core.write_register(address, len(data), int.from_bytes(data, "little"))
            else:
                for index, (word,) in enumerate(struct.iter_unpack("<I", data)):
                    self._write_word(address + 4 * index, word)
        except BusError:
            raise exceptions.TransferFaultError(fault_address=address) from None

    def _check_access(self, address: int) -> None:
        if not self.is_plugged_in:
            raise exceptions.ProbeDisconnected("no such device")
        if "locked" in self._faults and self._core.is_non_volatile(address):
            raise exceptions.TransferFaultError(fault_address=address)

    def _read_word(self, address: int) -> int:
        if address == _DHCSR:
            return self._poll()
        if address in (_DEMCR, _DWT_CTRL):
            return self._own[address] | self._core.read_register(address, 4)
        if address in self._own:
            return self._own[address]
        if address in self._constants or address >= _ROM_TABLE:
            return self._constants.get(address, 0)
        return self._core.read_register(address, 4)

    def _write_word(self, address: int, word: int) -> None:
        if address == _DHCSR:
            self._control(word)
        elif address == _DCRSR:
            given = self._own[_DCRDR] if word & _WRITES_REGISTER else None
            self._own[_DCRDR] = self._core.access_core_register(word & 0x7F, given)
        elif address == _DFSR:
            self._own[_DFSR] &= ~word
        elif address == _AIRCR and word & _RESET_REQUEST == _RESET_REQUEST:
            self.reset()
        elif address == SEED_REGISTER + 4:
            self._core.seed_rng(word << 32 | self._own[SEED_REGISTER])
            self._is_measuring = True
        elif address == LOADER_REGISTER:
            self._is_loading = bool(word)
        elif address in self._own:
            self._own[address] = word
        else:
            self._core.write_register(address, 4, word)

    def _control(self, word: int) -> None:
        if word >> 16 != _DEBUG_KEY:
            return
        halts = word & (_C_DEBUGEN | _C_HALT) == _C_DEBUGEN | _C_HALT
        if word & _C_STEP and not halts:
            raise exceptions.ProbeError("the virtual chip cannot step")
        self._own[_DHCSR] = word & _C_DEBUGEN
        if halts and not self._is_halted:
            self._own[_DFSR] |= _DFSR_HALTED
        if self._is_halted and not halts:
            self._core.wake()
        self._is_halted = halts
        self._is_asleep &= not halts

    def _poll(self) -> int:
        if not self._is_halted:
            if self._is_measuring and "unplug" in self._faults:
                self.is_plugged_in = self._is_measuring = False
                raise exceptions.ProbeDisconnected("no such device")
            if self._is_measuring and "brown-out" in self._faults:
                self.reset()
            if self._core.run_a_slice():
                self._is_halted = True
                self._own[_DFSR] |= _DFSR_BKPT
        status = self._own[_DHCSR] | _S_REGRDY | _S_RESET * self._was_reset
        self._was_reset = False
        return status | (_S_HALT | _C_HALT if self._is_halted else _S_LOCKUP * self._core.is_locked_up)
