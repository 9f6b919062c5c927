"""Variant folders and firmware trees of the user's."""

from types import SimpleNamespace

import pytest

from maskbench_core.catalogue import formulas, scaffold
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.catalogue.own_files import firmware_paths
from maskbench_core.errors import BadInputError
from maskbench_core.reading.trees import SentTree
from maskbench_core.resources import firmware_dir
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_core.sweeps.sources.table import brings_code
from maskbench_worker import execute
from maskbench_worker.targets.emulator import run as emulator_target
from maskbench_worker.targets.memo import NOT_RUN_AGAIN


def own(family="and", start="pini1", name="mine"):
    files = scaffold.new_variant(name, load_catalogue(), family, start)
    return {f"my folder/{path}": text for path, text in files.items()}


def sweep(files, tracked=False, **bench):
    contents = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
    return expand(parse_config({"bench": {"shares": 2, **bench}, "files": contents, "tracked": tracked}))


@pytest.fixture
def run_own(run_bench):
    def run(files, **bench):
        return run_bench(files, **{"variant_folders": "my folder", "shares": 2, "toolchain": "clang"} | bench)

    return run


def test_every_scaffold_passes_and_costs_what_its_model_does(run_own, full_sweep):
    catalogue = load_catalogue()
    for name in catalogue.families if full_sweep else ["b2a-modp", "uniform"]:
        files = own(name, None)
        model = files["my folder/variant.toml"].split()[4].rstrip(",")
        copy, original = run_own(files, family=name, variants=["mine", model])
        assert (copy.status, copy.error, copy.claim) == ("ok", None, None), name
        assert (copy.random_bytes, copy.cycles) == (
            original.random_bytes,
            pytest.approx(original.cycles, rel=0.01),
        )


def test_a_variant_inherits_the_checks_and_its_errors_name_its_own_lines(run_own):
    files = own()
    source = files["my folder/pini1.c"]
    (wrong,) = run_own(
        files | {"my folder/pini1.c": source.replace("~i.x", "i.x + 1")}, family="and", variants="mine"
    )
    assert (wrong.status, wrong.cycles) == ("wrong_output", None)
    (broken,) = run_own(files | {"my folder/pini1.c": "\n\nnonsense\n"}, family="and", variants="mine")
    assert broken.error.startswith("my folder/pini1.c:3:")


def test_a_variant_can_be_bound_into_a_kem(run_own):
    files = own("refresh", "sni")
    twice = "MB_SPECIALISE(remask_every_pair, shares, x);"
    files["my folder/sni.c"] = files["my folder/sni.c"].replace(twice, twice * 2)
    mine, theirs = run_own(files, family="ml-kem-512", variants="bc22", bindings={"refresh": ["mine", "sni"]})
    assert (mine.status, mine.bindings["refresh"], mine.claim) == ("ok", "mine", None)
    assert mine.random_bytes > theirs.random_bytes


def test_only_the_runs_that_call_it_carry_its_files_and_need_a_sandbox():
    runs = sweep(own(), family="and", variant_folders="my folder", variants="isw,mine").runs
    assert [(len(run.files), brings_code(run)) for run in runs] == [
        (0, False),
        (2, True),
    ]


def test_neither_its_sources_nor_its_defines_reach_the_hosts_files(run_own, tmp_path):
    (private := tmp_path / "private.h").write_text("#error the private text\n")
    files = own()
    (result,) = run_own(files | {"my folder/x.c": f'#include "{private}"\n'}, family="and", variants="mine")
    assert "not found" in result.error
    # The family's harness is built outside the sandbox, and would not compile with this.
    files["my folder/variant.toml"] += '[defines]\nmb_op_run = "1 +"\n'
    assert run_own(files, family="and", variants="mine")[0].status == "ok"


@pytest.mark.parametrize(
    ("manifest", "hint"),
    [
        ("", "family: is required"),
        ('family = "adn"', "did you mean 'and'"),
        ('family = "and"\nname = "isw"', "already has a variant 'isw'"),
        ('family = "and"\nname = "../x"', "is no variant name"),
        ('family = "and"\nsources = ["*.S"]', "matches no .c, .S, .s, .o or .a file"),
        ('family = "and"\nsources = ["../*.c"]', "outside its folder"),
        ('family = "and"\nsources = ["/etc/*.c"]', "outside its folder"),
        ('family = "and"\nincludes = [".."]', "outside its folder"),
        ('family = "and"\nlibraries = ["../x"]', "not a plain name"),
        ('family = "a2b"\nform = "slice"', "must be one of values, slices"),
        ('family = "and"\nrandom_words = "d.real"', "only arithmetic"),
        ('family = "and"\nrequires = [{ holds = "nothing", reason = "" }]', "'nothing' is not defined"),
        ('family = "and"\ncalls.add = { variant = "nope", needs = "NI" }', "unknown add variant"),
        ('family = "and"\ncalls.refresh = { variant = "sni", needs = "NI", params.batch = "[1]" }', "batch"),
    ],
)
def test_bad_manifests(manifest, hint):
    with pytest.raises(BadInputError, match=hint):
        sweep({"mine/variant.toml": manifest, "mine/a.c": ""}, family="and", variant_folders="mine")


@pytest.mark.parametrize(
    "formula",
    [
        *(
            "9 ** 9 ** 9",
            "1 << 10 ** 9",
            "sum(range(10 ** 12))",
            "tree_pairs(10 ** 9)",
            "radices(3, 10 ** 12)",
        ),
        *("'a' * 99999", "'%999999999d' % 1", "sum(sum(range(999)) for n in range(999))", "tree_pairs(0)"),
        *("pairs(" * 40 + "9" + ")" * 40, "9" * 99, "-(2 ** 255) - 2 ** 255 < 0"),
        f"sum(1 {'for i in (0, 1, 2, 3) ' * 30})",
        *("__import__('os')", "f'{d}'", "1 +", "1 // 0", "1; 2", "-" * 999 + "1"),
    ],
)
def test_formulas_are_bounded(formula):
    with pytest.raises(BadInputError, match="cannot be used"):
        formulas.evaluate(formula, {"d": 2})


def test_loops_within_the_limit_are_evaluated():
    assert formulas.evaluate("sum(i * j for i in range(32) for j in range(32))", {}) == 496**2
    assert formulas.evaluate("sum(sum(j for j in range(i)) for i in range(64))", {}) == 41_664


@pytest.fixture(scope="module")
def tree():
    root = firmware_dir()
    files = {f"fw/{path.relative_to(root)}": path.read_bytes() for path in root.rglob("*") if path.is_file()}
    return {name: files[name] for name in firmware_paths(SentTree(files), "fw")}


def test_a_firmware_tree_is_data_and_measures_as_the_installed_one(run_bench, tree):
    case = {"family": "and", "variants": "isw", "shares": 2, "toolchain": "clang"}
    planted = {"fw/gadgets/and/and_reference.py": "raise SystemExit"}
    (theirs,), (ours,) = run_bench(tree | planted, firmware="fw", **case), run_bench(**case)
    assert (theirs.cycles, theirs.image_hash) == (ours.cycles, ours.image_hash)
    header = tree["fw/runtime/maskbench.h"].replace(b'__asm__("" :', b'__asm__("nop" :')
    assert run_bench(tree | {"fw/runtime/maskbench.h": header}, firmware="fw", **case)[0].cycles > ours.cycles
    (spec,) = sweep(tree | planted, firmware="fw", **case).runs
    assert not [name for name in spec.files if name.endswith(".py") or "/a2b/" in name]


def test_a_firmware_tree_stays_inside_itself_and_within_the_installed_references(tree):
    def runs(old, new, **bench):
        manifest = tree["fw/gadgets/and/family.toml"].replace(old.encode(), new.encode(), 1)
        return sweep(
            tree | {"fw/gadgets/and/family.toml": manifest}, firmware="fw", family="and", **bench
        ).runs

    assert "workload" in runs("symbols", "workload = 99\nsymbols")[0].unsupported
    assert "does not take" in runs("65536", "999999", params={"batch": 99999})[0].unsupported
    for line in ('harness = ["../../../*.c"]', 'sources = ["**/../../../x.c"]', 'tables.x = "/etc/passwd"'):
        with pytest.raises(BadInputError, match=r"outside its folder|there is no"):
            runs("symbols", f"{line}\nsymbols")


def test_a_tracked_image_is_run_once(monkeypatch, tmp_path):
    sessions = []
    real = emulator_target.EmulatorSession
    monkeypatch.setattr(emulator_target, "EmulatorSession", lambda *given: sessions.append(1) or real(*given))
    # The checkout may be edited meanwhile, and another test may have run this image.
    loaded = SimpleNamespace(fingerprint=str(tmp_path), is_intact=lambda: True)
    monkeypatch.setattr("maskbench_worker.installation.current", lambda: loaded)

    def run(source, **bench):
        planned = sweep({"f.c": source}, True, function="f", sources="f.c", toolchain="clang", **bench)
        sessions.clear()
        return execute.execute(planned.runs[0], planned.blobs), bool(sessions)

    first, ran = run("int f(void) { return 0; }")
    again, ran_again = run("/* a comment */\nint f(void) { return 0; }")
    assert (ran, ran_again, again.result.notes[-1]) == (True, False, NOT_RUN_AGAIN)
    assert again.result.model_dump(exclude={"notes"}) == first.result.model_dump(exclude={"notes"})
    assert again.artifacts["profile.json"] == first.artifacts["profile.json"]
    assert run("int f(void) { return 0; }", rng="free")[1]
    wrong = [run(f"{comment} int f(void) {{ return 1; }}") for comment in ("", "/**/")]
    assert [(outcome.result.status, ran) for outcome, ran in wrong] == [
        ("wrong_output", True),
        ("wrong_output", False),
    ]
