"""What we ask of pyOCD, and what we keep it from doing."""

import subprocess
import sys
from pathlib import Path

import pytest
from capstone import CS_ARCH_ARM, CS_MODE_THUMB, Cs
from hypothesis import given
from hypothesis import strategies as st

from maskbench_core.chips.boards import BoardError
from maskbench_core.chips.profiles import load_profile
from maskbench_worker.targets.board import hooks
from maskbench_worker.targets.board.link import look, open_link
from maskbench_worker.targets.board.probes import attached_probes, find_probe, safe_session

FLASH, LAST_SECTOR = 0x0800_0000, 0x080E_0000


def test_the_virtual_probe_appears_only_when_asked_for():
    assert not [probe for probe in attached_probes() if probe.unique_id.startswith("virtual")]
    (probe,) = attached_probes("virtual:stm32f407")
    assert probe.description == "maskbench virtual probe"


def test_pyocds_own_command_finds_it_as_a_plug_in(tmp_path):
    command = ["commander", "-u", "virtual:stm32f407", "-t", "cortex_m", "-c", "read32 0xE000ED00"]
    pyocd = Path(sys.executable).with_name("pyocd")
    done = subprocess.run([pyocd, *command], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "410fc241" in done.stdout


def test_no_script_or_config_of_the_working_directory_is_read(on_board, tmp_path, monkeypatch):
    for name in ("pyocd_user.py", ".pyocd_user.py"):
        (tmp_path / name).write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    (tmp_path / "pyocd.yaml").write_text("chip_erase: chip\nauto_unlock: true\nuser_script: pyocd_user.py")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYOCD_PROJECT_DIR", str(tmp_path))
    assert on_board().status == "ok"
    assert (Path.cwd(), (tmp_path / "ran").exists()) == (tmp_path, False)
    with safe_session(find_probe("virtual:stm32f407")) as session:
        assert (session.options["auto_unlock"], session.options["chip_erase"]) == (False, "sector")

    from pyocd.core.session import Session

    Session(find_probe("virtual:stm32f407"), no_config=True)
    assert (tmp_path / "ran").exists()


def test_only_the_images_sectors_are_erased(on_board):
    probe, profile, theirs = "virtual:stm32f407@in-use", load_profile("stm32f407"), b"calibration data"
    with open_link(probe, profile) as link:
        link.flash(LAST_SECTOR, theirs)
        link.flash(FLASH, bytes(5000))
    assert on_board(probe).status == "ok"
    with open_link(probe, profile) as link:
        assert link.holds(LAST_SECTOR, theirs)
        assert not link.holds(FLASH, bytes(5000))


def test_a_look_leaves_the_core_as_it_was():
    probe = "virtual:stm32f407@at-work"
    assert look(probe).identity.platform == "stm32f407"
    with (
        safe_session(find_probe(probe), target_override="cortex_m", connect_mode="attach") as session,
        session,
    ):
        assert not session.target.is_halted()


def test_an_earlier_debuggers_catch_of_hard_faults_is_cleared():
    probe, demcr, catch = "virtual:stm32f407@debugged", 0xE000_EDFC, 1 << 10
    with open_link(probe, load_profile("stm32f407")) as link:
        link.write_word(demcr, catch)
        assert link.read_word(demcr) & catch
    with open_link(probe, load_profile("stm32f407")) as link:
        assert not link.read_word(demcr) & catch


def test_a_chip_can_be_reached_under_reset(on_board):
    profile = 'name = "p"\nextends = "stm32f407"\nboard = { connect = "under-reset", swd_hz = 4_000_000 }'
    assert on_board(profile="p.toml", files={"p.toml": profile}).status == "ok"


def test_an_unknown_target_and_a_damaged_pack_are_named(on_board, tmp_path, monkeypatch):
    bench = {
        "profile": "p.toml",
        "files": {"p.toml": 'name = "p"\nextends = "stm32f407"\nboard.pyocd_target = "none9"'},
    }
    with pytest.raises(BoardError, match="pyocd pack install none9"):
        on_board(**bench)
    (tmp_path / "cut.pack").write_bytes(b"PK")
    monkeypatch.setenv("MASKBENCH_PACKS", str(tmp_path / "cut.pack"))
    with pytest.raises(BoardError, match=r"cannot read the pack .*cut\.pack"):
        on_board(**bench)


@given(st.sampled_from([("bl", 0xD000), ("b.w", 0x9000)]), st.integers(-(1 << 23), (1 << 23) - 1))
def test_branches_are_encoded_as_capstone_reads_them(instruction, halfwords):
    (mnemonic, kind), target = instruction, FLASH + 4 + 2 * halfwords
    code = hooks.encode_branch(kind, FLASH, target)
    ((_, _, name, operand),) = Cs(CS_ARCH_ARM, CS_MODE_THUMB).disasm_lite(code, FLASH)
    assert (name, int(operand.lstrip("#"), 0)) == (mnemonic, target)
    assert list(hooks.branches(code, FLASH)) == [(kind, FLASH, target)]
