import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maskbench_core.errors import BadInputError
from maskbench_core.reading.limits import MAX_CONFIG_BYTES
from maskbench_core.resources import bench_configs_dir
from maskbench_core.sweeps.attaching import load_config
from maskbench_core.sweeps.config import Bench, parse_config, read_config
from maskbench_core.sweeps.expansion import expand

CLEAN = """name = "A2B à 16 bits"

[[bench]]
family = "a2b"
variants = ["bc22-bitsliced", "dan22-one-hot"]
shares = "2-4"
params = { bits = 16, batch = 32 }
profile = "stm32f407"
rng = ["trng", "free"]
"""


def runs(data):
    return expand(read_config(data if isinstance(data, bytes) else data.encode(), "sweep.toml")).runs


def refusal(data):
    with pytest.raises(BadInputError) as raised:
        runs(data)
    return str(raised.value)


def test_a_sweep_is_the_product_of_its_axes():
    assert [(run.variant, run.shares, run.order, run.rng) for run in runs(CLEAN)] == [
        (variant, shares, shares - 1, rng)
        for variant in ("bc22-bitsliced", "dan22-one-hot")
        for shares in (2, 3, 4)
        for rng in ("trng", "free")
    ]


def test_everything_has_a_default():
    sweep = runs('[[bench]]\nfamily = "a2b"')

    assert {run.shares for run in sweep} == {2, 3, 4}
    assert {(run.profile, run.rng, run.target) for run in sweep} == {("stm32l4r5", "trng", "emulator")}
    assert all(run.params == {"bits": 16, "batch": 256} for run in sweep)
    assert {"tuned", "cgv14"} <= {run.variant for run in sweep}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_any_encoding_and_line_ending(encoding, newline):
    data = CLEAN.replace("\n", newline).encode(encoding)

    assert runs(data) == runs(CLEAN)
    assert read_config(data).name == "A2B à 16 bits"


def test_a_file_has_one_encoding():
    name = "Maß“ für É…"  # In Windows-1252, two pairs of these are valid UTF-8.
    assert read_config(CLEAN.replace("A2B à 16 bits", name).encode("cp1252")).name == name


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        *(
            ('"2-4"', f'"2{dash}4"')
            for dash in ("\u2010", "\u2013", "\u2014", "\u2212", " - ", "..", "--", " to ")
        ),
        *(
            ('"2-4"', typed)
            for typed in ('"2,3,4"', '" 2, 3 ,4, "', "[2, 3, 4]", '["2", "3-4"]', "[2.0, 3, 4, 4]")
        ),
        ('shares = "2-4"', 'orders = "1-3"'),
        ('shares = "2-4"', 'orders = "1-3"\nshares = [4, 3, 2]'),
        ('shares = "2-4"', '  Shares\t=  "2-4"  '),
        ('"a2b"', '" A2B "'),
        ('"a2b"', '["a2b"]'),
        ('"a2b"', "\u201ca2b\u201d"),
        ('family = "a2b"', 'family\u00a0=\u00a0"a2b"'),
        ('["bc22-bitsliced", "dan22-one-hot"]', '"BC22-Bitsliced, DAn22\u2013one_hot"'),
        ("bits = 16", 'BITS = " 16"'),
        ("bits = 16", "bits = [16]"),
        ('"stm32f407"', '"STM32F407"'),
        ('["trng", "free"]', '"TRNG,Free"'),
        ("[[bench]]", "[bench]"),
        ("[[bench]]", "[[Bench]]"),
    ],
)
def test_typed_forms_read_like_the_clean_one(clean, typed):
    assert runs(CLEAN.replace(clean, typed)) == runs(CLEAN)


@pytest.mark.parametrize(
    ("typed", "rng"), [("40", "40"), ('"40.0"', "40"), ("53.25", "53.25"), ("100", "100")]
)
def test_rng_as_cycles_per_word(typed, rng):
    assert {run.rng for run in runs(CLEAN.replace('["trng", "free"]', typed))} == {rng}


@pytest.mark.parametrize(
    ("clean", "typed", "key", "hint"),
    [
        ("variants", "varients", "bench[1].varients", "did you mean 'variants'"),
        ("[[bench]]", "[[bnech]]", "bnech", "did you mean 'bench'"),
        ('"a2b"', '"a2c"', "bench[1].family", "did you mean 'a2b'"),
        ("dan22-one-hot", "dan22-onehot", "bench[1].variants", "did you mean 'dan22-one-hot'"),
        ("bits =", "bitz =", "bench[1].params.bitz", "did you mean 'bits'"),
        ("stm32f407", "stm32f470", "bench[1].profile", "did you mean 'stm32f407'"),
        ('"free"', '"fre"', "bench[1].rng", "did you mean 'free'"),
        ("rng =", 'toolchain = "gc"\nrng =', "bench[1].toolchain", "did you mean 'gcc'"),
        ("rng =", 'bindings = { and = "pini" }\nrng =', "bench[1].bindings.and", "did you mean 'pini1'"),
        ("rng =", 'bindings = { refresh = "sni" }\nrng =', "bench[1].bindings.refresh", "none of the chosen"),
        ("rng =", 'orders = "2-4"\nrng =', "bench[1].shares", "shares 2-4 contradict orders 2-4"),
        ("rng =", "SHARES = 2\nrng =", "bench[1].shares", "given twice"),
        ("rng =", 'flags = "-fplugin=x.so"\nrng =', "bench[1].flags", "disallowed compiler flag"),
        ("rng =", 'sources = "x.c"\nrng =', "bench[1].sources", "goes with function"),
        ('"2-4"', "[]", "bench[1].shares", "no runs"),
        ('"2-4"', '"4-2"', "bench[1].shares", 'did you mean "2-4"'),
        ('"2-4"', "0", "bench[1].shares", "limits of 1 to 64"),
        ('"2-4"', '"2-999999999999"', "bench[1].shares", "limits of 1 to 64"),
        ('"2-4"', "2.5", "bench[1].shares", "not a whole number"),
        ('"2-4"', "true", "bench[1].shares", "expected a name or a number"),
        ("bits = 16", "bits = 0", "bench[1].params.bits", "from 1 up"),
        ("bits = 16", 'bits = "many"', "bench[1].params.bits", "whole number"),
        ('family = "a2b"', "", "bench[1].family", "exactly one of"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_mend(clean, typed, key, hint):
    message = refusal(CLEAN.replace(clean, typed))

    assert message.startswith(f"sweep.toml: {key}: ")
    assert hint in message


@pytest.mark.parametrize(
    ("data", "hint"),
    [
        (b"", "no [[bench]]"),
        (b'name = "nothing"', "no [[bench]]"),
        (b"bench = []", "no runs"),
        (b"\x7fELF\x01\x01\x00\x00", "not a text file"),
        (b"#" * (MAX_CONFIG_BYTES + 1), "limit of 1,048,576 bytes"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        (CLEAN.replace('"2-4"', "2-4").encode(), 'need quotes: shares = "2-4"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files(data, hint):
    assert hint in refusal(data)


def test_a_name_may_hold_any_text_but_no_control_character():
    name = "Zoë \U0001f469\u200d\U0001f52c\u00a0<b>"

    assert parse_config({"name": name, "bench": {"family": "and"}}).name == name
    assert "one line" in refusal(CLEAN.replace("16 bits", "\\u001b[2J"))


def test_a_huge_sweep_is_refused_by_its_size_before_any_run_is_made():
    huge = CLEAN.replace("bits = 16, batch = 32", 'bits = "1-10000", batch = "1-10000"')

    assert "1,200,000,000 runs, and the limit for one job is 20,000" in refusal(huge)


@pytest.mark.parametrize(
    ("bench", "reason"),
    [
        ({"variants": "cgmz22-table", "shares": 8}, "at most 7 shares"),
        ({"variants": "tuned", "shares": 17}, "supports 1-16 shares, not 17"),
        ({"variants": "tuned", "shares": 2, "params": {"bits": 33}}, "bits goes from 1 to 32, not 33"),
    ],
)
def test_what_a_variant_cannot_serve_is_listed_with_the_reason(bench, reason):
    (run,) = expand(parse_config({"bench": {"family": "a2b", **bench}})).runs

    assert reason in run.unsupported


def test_a_run_that_two_benches_share_is_made_once():
    assert len(runs(CLEAN + CLEAN.partition("\n")[2].replace("2-4", "4-5"))) == 16


def test_a_config_survives_json_with_its_files():
    files = {"src/add.c": base64.b64encode(b"int f(void);").decode()}
    config = parse_config({"bench": {"function": "f", "sources": "src/*.c"}, "files": files})

    assert parse_config(config.model_dump(mode="json")).model_dump() == config.model_dump()
    assert config.files == {"src/add.c": b"int f(void);"}


@pytest.mark.parametrize("name", ["../x.c", "/etc/x.c", "a/../../x.c", "", "a\nb"])
def test_file_names_stay_inside_their_folder(name):
    with pytest.raises(BadInputError, match="must be a relative path"):
        parse_config({"bench": {"function": "f", "sources": "*.c"}, "files": {name: ""}})


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my [first] project"
    for name in ("src/a.c", "src/b.S", "src/a.h", "inc/deep/b.h", "notes.txt"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text('#include "a.h"\n#include <deep/b.h>' if name == "src/a.c" else name)

    def load(keys):
        (folder / "maskbench.toml").write_text(f'[[bench]]\nfunction = "f"\nshares = 2\n{keys}')
        return expand(load_config(folder / "maskbench.toml"))

    load.folder = folder
    return load


def test_sources_and_their_headers_travel_with_the_config(project):
    (run,) = project("sources = ['src\\*.c', './src/*.S']\nincludes = 'inc'").runs

    assert run.own_code.sources == ["src/a.c", "src/b.S"]
    assert set(run.files) == {"src/a.c", "src/b.S", "src/a.h", "inc/deep/b.h"}


@pytest.mark.parametrize(
    ("sources", "hint"),
    [("lib/*.c", "matches no .c"), ("../*.c", "outside the folder"), ("link.c", "is a link")],
)
def test_sources_that_are_missing_or_elsewhere(project, tmp_path, sources, hint):
    (tmp_path / "outside.c").write_text("")
    (project.folder / "link.c").symlink_to(tmp_path / "outside.c")

    with pytest.raises(BadInputError, match=rf"maskbench.toml: bench\[1\].sources: .*{hint}"):
        project(f'sources = "{sources}"')


@pytest.mark.parametrize("path", sorted(bench_configs_dir().glob("*.toml")), ids=lambda path: path.stem)
def test_ready_configs_expand(path):
    config = load_config(path)

    assert config.description
    assert not all(run.unsupported for run in expand(config).runs)


anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=8)
    | st.sampled_from(["2-3", "isw"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["bits", "and", ""]), inner),
    max_leaves=4,
)


@settings(max_examples=400)
@given(st.sampled_from(sorted(Bench.model_fields)), anything)
def test_any_value_gives_runs_or_a_message(key, value):
    try:
        outcome = expand(parse_config({"bench": {"family": "and", key: value}})).runs
    except BadInputError as error:
        outcome = error.key
    assert outcome


def test_a_file_name_that_is_too_long_is_refused_for_that():
    with pytest.raises(BadInputError, match="limit of 250 bytes"):
        parse_config({"bench": {"family": "and"}, "files": {"é" * 140 + ".c": b""}})
