"""What the server decides for the dashboard's tables and its form."""

import base64

import pytest

from backend.tests.support import drain, outcome, serving, spec, submit, worker
from maskbench_backend.reports.palette import variant_slots
from maskbench_backend.tracking.labels import series_labels
from maskbench_core.catalogue.bindings import applies, resolve
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_core.verdicts.measurements import Case, Environment


@pytest.fixture
def kind():
    return "sqlite"


def test_a_run_has_the_same_labels_in_every_listing(service):
    bench = {"family": "saber", "variants": "bc22", "shares": 2, "bindings": {"keccak.and": "isw"}}
    submit(service, runs := expand(parse_config({"bench": bench})).runs)
    unclaimed = {"no security claim": runs[0].claim_note}
    with serving(service) as api:
        preview = api.post(
            "jobs/preview", json={"bench": bench | {"shares": "1-3"}}, params={"limit": 1}
        ).json()
        assert (preview["unclaimed_count"], [each["shares"] for each in preview["unclaimed"]]) == (2, [2])
        queued = api.get("runs/1").json()["labels"]
        assert (queued["subject"], queued["caveats"]) == ("bc22 (keccak.and=isw)", unclaimed)
        drain(service, lambda run: outcome(run, validated=False))
        labels = api.get("runs/1").json()["labels"]
        assert labels["caveats"] == unclaimed | {"not validated": None}
        assert api.get("results").json()["labels"] == {"1": labels}
        assert api.get("results/plot").json()["points"][0]["labels"] == labels


def test_a_run_that_failed_on_a_board_is_not_said_to_have_had_a_virtual_one(service, api):
    submit(service, [spec(target="board", seed=seed) for seed in (1, 2)])
    board = worker(targets=["board"], boards=["stm32l4r5"])
    drain(service, lambda run: outcome(run, "ok" if run.seed == 1 else "build_failed"), board)
    labels = api.get("results").json()["labels"]
    assert [each["at"]["target"] for each in labels.values()] == ["virtual board", "board"]
    assert api.get("runs/2").json()["labels"] == labels["2"]


def test_no_two_variants_of_a_family_share_a_colour():
    catalogue = load_catalogue()
    slots = variant_slots(catalogue)
    for family in catalogue.families.values():
        assert len({slots[name] for name in family.variants}) == len(family.variants)


def offer(api, manifest=None, **bench):
    files = {"My_And/variant.toml": manifest, "My_And/and.c": b""} if manifest else {}
    config = {
        "bench": bench | {"variant_folders": ["My_And"] * bool(manifest)},
        "files": {name: base64.b64encode(contents).decode() for name, contents in files.items()},
    }
    return api.post("configs/offers", json=config)


@pytest.mark.parametrize(
    "bench",
    [
        {"family": "a2b"},
        {"family": "a2b", "target": "rtl", "variants": "bc22-bitsliced"},
        {"family": "saber", "variants": "bc22-baseline", "shares": 1},
        {"family": "saber", "variants": "bc22-baseline", "shares": "7,8"},
        {"family": "compress", "variants": "cgmz21", "bindings": {"a2b": "bbe18-kogge-stone,dan22-one-hot"}},
    ],
)
def test_the_form_offers_to_bind_what_the_runs_call(api, bench):
    runs = expand(parse_config({"bench": bench})).runs
    (offered,) = offer(api, **bench).json()
    assert set(offered["called"]) == {key.rpartition(".")[2] for run in runs for key in run.bindings}


@pytest.mark.parametrize("key", ["and", "keccak.and"])
def test_the_default_of_a_binding_is_what_serves_without_it(api, key):
    bench = {"family": "saber", "variants": "bc22,tuned", "shares": 2}
    unbound = {}
    for run in expand(parse_config({"bench": bench})).runs:
        root = resolve(load_catalogue(), run.family, run.variant, run.shares, run.params, {})
        for name in {node.variant.name for path, node in root.walk() if applies(key, path)}:
            unbound.setdefault(name, []).append(run.variant)
    (offered,) = offer(api, **bench, bindings={key: "isw", "and.keccak": "tuned"}).json()
    assert offered["defaults"][key] == unbound
    assert "isw" not in unbound
    assert "and.keccak" not in offered["defaults"]


def test_a_refusal_is_in_the_words_of_the_check(api):
    refusal = api.get(
        "library", params={"family": "and", "variant": "isw", "shares": 2, "prefix": "1x"}
    ).json()
    assert (refusal["field"], refusal["message"][:16]) == ("prefix", "must be up to 32")


def test_an_own_variant_is_offered_before_any_run_uses_it(api):
    manifest = '# family = "a2b"\n"Family" = """AND"""\n[defines]\nname = "other"\n'.encode("utf-16")
    (offered,) = offer(api, manifest, family="a2b").json()
    assert {family: list(names) for family, names in offered["own_variants"].items()} == {"and": ["my-and"]}
    assert "and" in offered["called"]
    refusal = offer(api, b'family = "adn"', family="a2b")
    assert refusal.status_code == 422
    assert "did you mean 'and'" in refusal.json()["message"]


def test_series_of_one_case_are_named_by_what_tells_them_apart():
    def series(shares=2, **changes):
        case = Case(family="and", variant="isw", shares=shares, params={}, workload=1, details={})
        chip = {"profile": "f4", "profile_hash": "aaaaaaaa", "rng": "trng", "target": "emulator", "seed": 1}
        build = {"toolchain": "gcc", "toolchain_version": "12", "flags": ["-O2"], "model_version": "2"}
        return case, Environment(provenance="modelled", **chip | build | changes), True

    def names(*subjects):
        return [each.distinct.removeprefix("and isw, ") for each in series_labels(subjects)]

    newer = series(toolchain_version="13", profile_hash="bbbbbbbb")
    assert names(series(), newer, series(3)) == ["2 shares, gcc 12", "2 shares, gcc 13", "3 shares"]
    assert names(series(), series(profile_hash="bbbbbbbb")) == [
        "2 shares, f4 as aaaaaa",
        "2 shares, f4 as bbbbbb",
    ]
    (virtual,) = series_labels([series(target="board")])
    assert virtual.conditions == "modelled, virtual board, f4, rng trng, gcc 12, -O2, cycle model 2, seed 1"
    assert (virtual.source, virtual.virtual_board) == ("Modelled in the emulator", True)
    # A run that fails is `modelled` on a real board too.
    (failed,) = series_labels([(*series(target="board")[:2], False)])
    assert (failed.conditions.partition(",")[0], failed.virtual_board) == ("board", False)
