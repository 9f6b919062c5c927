"""The design in the hands of Yosys and Icarus."""

import json
import subprocess

import pytest

from maskbench_worker.failure import RunFailedError
from maskbench_worker.targets.rtl import checking, protection, synthesis, verilog, yosys

CARRY_SAVE = "lzp24-carry-save"


@pytest.fixture
def system_yosys(require_program):
    require_program("yosys")
    return yosys.synthesiser()


@pytest.fixture
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("MASKBENCH_CACHE", str(tmp_path))


@pytest.fixture
def icarus(require_program, tmp_path):
    def run(design, bench):
        (tmp_path / "design.v").write_text(design)
        (tmp_path / "testbench.v").write_text(bench)
        compiler = [require_program("iverilog"), "-o", "testbench", "design.v", "testbench.v"]
        subprocess.run(compiler, cwd=tmp_path, check=True)
        return subprocess.run(["vvp", "testbench"], cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def exported(design, latency=None):
    workload, latency = design.workload(), latency or design.latency()
    trials = checking.trials_of(workload, 1)
    return verilog.verilog(design.design, workload, latency), verilog.bench_of(
        design.design, workload, trials, latency
    )


@pytest.mark.parametrize(
    ("family", "variant", "shares", "size"),
    [
        ("b2a-modp", CARRY_SAVE, 3, {"modulus": 13}),
        ("add", "lzp24-ripple", 2, {"bits": 1}),
        ("b2a", "bc22-bitsliced", 2, {"bits": 5, "input_bits": 2}),
        *(
            pytest.param(*case, marks=pytest.mark.full)
            for case in [
                *(
                    ("a2b", name, d, {"bits": 32})
                    for name in ("bc22-bitsliced", "cgtv15-kogge-stone", CARRY_SAVE)
                    for d in (3, 4, 5)
                ),
                *(
                    (name, each, 4, {})
                    for name in ("a2b-modp", "b2a-modp", "add-modp")
                    for each in ("bc22-bitsliced", CARRY_SAVE)
                ),
                ("b2a", CARRY_SAVE, 3, {"bits": 32}),
                ("and", "pini1", 11, {}),
                ("refresh", "ios", 5, {}),
            ]
        ),
    ],
)
def test_the_verilog_passes_its_test_bench(built, icarus, family, variant, shares, size):
    done = icarus(*exported(built(family, variant, shares, **size)))
    assert (done.returncode, done.stdout[:5]) == (0, "PASS:"), done.stdout


def test_the_test_bench_catches_a_wrong_gate_and_a_wrong_latency(built, icarus):
    design = built("a2b", CARRY_SAVE, 2, bits=4)
    text, bench = exported(design)
    for done in icarus(text.replace(" & ", " | ", 1), bench), icarus(*exported(design, design.latency() + 1)):
        assert done.returncode != 0
        assert "FAIL:" in done.stdout


def test_synthesis_keeps_every_register_and_is_cached(built, system_yosys, own_cache):
    design, checked = built("and", "pini1", 3), []
    area, was_cached = synthesis.area_of(
        design.design, system_yosys, lambda gates: checked.append(design.latency(gates))
    )
    assert (checked, was_cached) == ([2], False)
    # For each bit: 3 masks, and for each share x, y, xy and twice v, u and xv.
    assert area.flip_flops == len(design.netlist.registers) == 32 * (3 + 3 * (3 + 2 * 3))
    # For each share: xy, twice v, u and xv, and the sum of five terms, which is 4 gates and has an inverter.
    assert area.luts == 32 * 3 * (1 + 2 * 3 + 1)
    assert area.cells == area.flip_flops + 32 * 3 * (1 + 2 * 3 + 4 + 1)
    assert area.logic_depth == 3
    assert synthesis.area_of(design.design, system_yosys, checked.append) == (area, True)
    assert checked == [2]


def faults_of(design, tool, commands):
    """The whole design is one module on both sides, so that `commands` are free to do their worst."""
    script = f"""read_rtlil design.il; proc; setattr -unset keep_hierarchy -unset keep; flatten; techmap
        opt_clean; write_json before.json; {commands}; write_json after.json"""
    texts = tool.run(script, {"design.il": design.design.rtlil}, ["before.json", "after.json"])
    before, after = ({design.design.name: json.loads(text)["modules"][design.design.name]} for text in texts)
    return list(protection.faults(before, after))


def test_an_ordinary_synthesis_merges_registers_and_is_caught(built, system_yosys):
    design = built("a2b", CARRY_SAVE, 2, bits=3)
    assert faults_of(design, system_yosys, "opt_clean") == []
    faults = faults_of(design, system_yosys, "synth")
    # With share 0 of y being zero, the blinded share in share 1's domain is the bare mask.
    assert any("reg_v_1_0[0] was merged with add0.and0.bit0.reg_r_0_1[0]" in fault for fault in faults)
    assert any("was removed" in fault for fault in faults)


def test_logic_that_is_regrouped_across_shares_is_caught(system_yosys):
    def modules(expression):
        text = f"module m(input x0, x1, r, output z); assign z = {expression}; endmodule"
        (written,) = system_yosys.run(
            "read_verilog m.v; techmap; write_json m.json", {"m.v": text}, ["m.json"]
        )
        return json.loads(written)["modules"]

    assert list(protection.faults(modules("x0 ^ r"), modules("(x0 ^ x1) ^ (x1 ^ r)"))) == [
        "in m, the output z[0] now also reads x1[0]"
    ]


def test_a_flow_that_flattens_gives_no_area(built, system_yosys, own_cache, monkeypatch):
    careless = (
        synthesis.SCRIPT.partition("design -load")[0] + "setattr -unset keep_hierarchy; synth -flatten\n"
    )
    monkeypatch.setattr(synthesis, "SCRIPT", careless + "write_json luts.json")
    with pytest.raises(RunFailedError, match="did not keep the masking"):
        synthesis.area_of(built("a2b", CARRY_SAVE, 2, bits=3).design, system_yosys, lambda gates: None)


@pytest.mark.full
@pytest.mark.parametrize("on_path", [True, False])
@pytest.mark.parametrize(
    ("family", "variant", "shares"),
    [
        ("a2b", "bc22-bitsliced", 4),
        ("b2a", CARRY_SAVE, 3),
        ("b2a-modp", CARRY_SAVE, 5),
        ("b2a-modp", "bc22-bitsliced", 3),
    ],
)
def test_either_yosys_keeps_whole_designs(
    built, require_program, monkeypatch, own_cache, on_path, family, variant, shares
):
    require_program("yosys") if on_path else monkeypatch.setenv("PATH", "")
    design, tool = built(family, variant, shares), yosys.synthesiser()
    assert tool.is_webassembly != on_path
    latencies = []
    area, _ = synthesis.area_of(design.design, tool, lambda gates: latencies.append(design.latency(gates)))
    assert (latencies, area.flip_flops) == ([design.latency()], len(design.netlist.registers))
