"""Results with one name and different code, in one job or several."""

import base64

import pytest
from sqlalchemy import select

from backend.tests.support import drain, outcome, serving, spec, submit
from maskbench_backend.reports.model import ReportQuery
from maskbench_backend.services import reports, submission
from maskbench_backend.store import setups, tables
from maskbench_core.chips.profiles import load_profile, parse_profile
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand

FUNCTION = {"function": "f", "sources": ["f.c"], "shares": 2}
CHIP = b'name = "stm32f407"\nextends = "stm32f407"\nflash_wait_states = 3'


def run(service, cycles, *benches, **files):
    """A job whose runs take these cycles."""
    config = parse_config(
        {"bench": list(benches), "files": {n.replace("_", "."): c for n, c in files.items()}}
    )
    submission.submit(service, submission.Submission(config, expand(config), force=True))
    numbers = iter(cycles)

    def result(spec):
        chip = parse_profile(CHIP, "") if spec.profile_file else load_profile(spec.profile)
        return outcome(spec, cycles=next(numbers), profile_hash=chip.digest())

    drain(service, result)


def shown(service, **query):
    table = reports.report(service, ReportQuery(panels="none", published=False, **query)).table()
    (group,) = table.groups
    return {row.label: [cell and cell.value for cell in row.cells] for row in group.rows}, table.notes


def test_defines_are_named_across_jobs(service):
    run(service, [40, 80], *(FUNCTION | {"defines": {"ROUNDS": n, "WIDTH": 1}} for n in (4, 8)), f_c=b"")
    run(service, [160], FUNCTION | {"defines": {"ROUNDS": 16, "WIDTH": 1}}, f_c=b"")
    expected = {"f (ROUNDS=4)": [40], "f (ROUNDS=8)": [80], "f (ROUNDS=16)": [160]}, []
    assert shown(service) == shown(service, job=[1, 2]) == expected
    assert shown(service, job=[2]) == ({"f": [160]}, [])
    assert shown(service, view="ratio", baseline="f (ROUNDS=4)")[0]["f (ROUNDS=16)"] == [4]
    with serving(service) as api:
        labels = api.get("results").json()["labels"]
    assert labels["3"]["code"].startswith("f.c ROUNDS=16 WIDTH=1 #")


def test_images_are_named_by_their_files_and_arguments(service, link_elf):
    old, new = (link_elf(f".globl f; f: movs r0, #{n}; bx lr") for n in (1, 2))
    run(service, [7], {"elf": "old.elf", "call": "f"}, old_elf=old)
    run(service, [5], {"elf": "new.elf", "call": "f"}, new_elf=new)
    assert shown(service) == ({"f (new.elf)": [5], "f (old.elf)": [7]}, [])
    run(service, [1, 2], *({"elf": "new.elf", "call": "f", "arguments": [n]} for n in (1, 2)), new_elf=new)
    assert shown(service, job=[3]) == ({"f (r0=1)": [1], "f (r0=2)": [2]}, [])


def test_no_line_mixes_two_versions_of_a_file(service):
    run(service, [20, 30], FUNCTION | {"shares": "2-3"}, f_c=b"old")
    run(service, [10], FUNCTION, f_c=b"new")
    assert shown(service) == (
        {"f": [10]},
        ["Left out: versions of f other than the last to run, from job 1."],
    )
    assert shown(service, job=[1, 2]) == ({"f (job 1)": [20, 30], "f (job 2)": [10, None]}, [])
    assert shown(service, until=2) == ({"f": [20, 30]}, [])
    run(service, [15], FUNCTION | {"shares": 3}, f_c=b"new")
    assert shown(service, job=[1, 2, 3])[0] == {"f (job 1)": [20, 30], "f (job 2)": [10, 15]}


def test_named_jobs_keep_two_images_of_a_catalogue_variant_apart(service):
    for cycles, image in [(20, "before"), (10, "after"), (11, "after"), (11, "after")]:
        submit(service, [spec(claim="NI")], force=True)
        drain(service, lambda each, fields={"cycles": cycles, "image_hash": image}: outcome(each, **fields))
    assert shown(service, job=[1, 2]) == ({"tuned (job 1)": [20], "tuned (job 2)": [10]}, [])
    repeated = "Left out: earlier runs of tuned that gave other numbers for the same case."
    assert shown(service, job=[2, 3]) == ({"tuned": [11]}, [repeated])
    assert shown(service, job=[3, 4]) == shown(service) == ({"tuned": [11]}, [])


def test_an_edited_profile_does_not_pass_for_the_built_in_one(service):
    bench = {"family": "and", "variants": "isw", "shares": 2}
    run(service, [9], bench | {"profile": "chip.toml"}, chip_toml=CHIP)
    assert "stm32f407 (edited)" in reports.report(service, ReportQuery()).table().provenance
    run(service, [8], bench | {"profile": "stm32f407"})
    assert shown(service)[0] == {"isw · stm32f407": [8], "isw · stm32f407 (edited)": [9]}
    assert shown(service, view="ratio", baseline="stm32f407")[0]["isw · stm32f407 (edited)"] == [9 / 8]
    run(service, [4, 3], bench | {"shares": 1, "profile": ["stm32f407", "chip.toml"]}, chip_toml=CHIP)
    assert shown(service, view="overhead")[0] == {
        "isw · stm32f407": [1, 2],
        "isw · stm32f407 (edited)": [1, 3],
    }


def test_a_store_from_before_is_separated_as_a_new_one_would_be(service, monkeypatch):
    with monkeypatch.context() as before:
        before.setattr(setups, "users_code", lambda _: None)
        before.setattr("maskbench_core.sweeps.expansion.is_edited", lambda *_: False)
        for rounds in (4, 8):
            run(service, [rounds], FUNCTION | {"defines": {"ROUNDS": rounds}}, f_c=b"")
        run(service, [9], {"family": "and", "variants": "isw", "shares": 2, "profile": "c.toml"}, c_toml=CHIP)
    assert shown(service, family=["function"])[0] == {"f": [8]}

    with service.database.write() as connection:
        setups.separate_users_files(connection)
    run(service, [5], FUNCTION | {"defines": {"ROUNDS": 4}}, f_c=b"")

    assert shown(service, family=["function"])[0] == {"f (ROUNDS=4)": [5], "f (ROUNDS=8)": [8]}
    assert "(edited)" in reports.report(service, ReportQuery(family=["and"])).table().provenance
    with service.database.read() as connection:
        assert len(connection.execute(select(tables.setups)).all()) == 3


@pytest.mark.parametrize("kind", ["sqlite"])
class TestFollowUps:
    def follow_up(self, service, runs, add):
        with serving(service) as api:
            reply = api.get("results/follow-up", params={"run": runs, "add": add}).json()
        return reply, reply["config"] and expand(parse_config(reply["config"])).runs

    @pytest.mark.parametrize("add", ["unmasked", "speeds"])
    def test_it_is_the_same_work_in_all_but_one_axis(self, service, add):
        environment = {"shares": "2-3", "toolchain": "clang", "opt": "O3,Os", "flags": "-fwrapv", "seed": 7}
        adder = {"family": "a2b", "variants": "cgv14-bitsliced,bbe18-kogge-stone", "bindings": {"and": "dom"}}
        benches = [
            adder | environment | {"params": {"bits": "8,12"}, "profile": "chip.toml"},
            {"family": "a2b", "variants": "tuned", "shares": 4, "params": {"bits": 5}, "toolchain": "clang"},
            FUNCTION | {"defines": {"ROUNDS": 4}, "toolchain": "clang"},
        ]
        run(service, range(1, 99), *benches, chip_toml=CHIP, f_c=b"")
        change = {"shares": 1} if add == "unmasked" else {"rng": "free,10,20,40,80,160,320"}
        files = {"chip.toml": CHIP, "f.c": b""}
        expected = expand(parse_config({"bench": [each | change for each in benches], "files": files})).runs

        reply, runs = self.follow_up(service, "1-99", add)

        assert sorted(each.digest() for each in runs) == sorted(each.digest() for each in expected)
        assert (len(reply["config"]["bench"]), reply["reasons"]) == (3, [])

    def test_it_says_what_cannot_be_run_that_way(self, service, link_elf):
        run(service, [1], {"elf": "a.elf", "call": "f", "shares": 2}, a_elf=link_elf(".globl f; f: bx lr"))
        for contents in (b"old", b"new"):
            run(service, [2], FUNCTION, f_c=contents)
        reply, _ = self.follow_up(service, "1", "unmasked")
        assert reply == {"config": None, "reasons": ["f: an ELF has the shares that it was built with"]}
        reply, runs = self.follow_up(service, "2-3", "unmasked")
        assert (len(runs), reply["config"]["files"]) == (1, {"f.c": base64.b64encode(b"new").decode()})
        assert "job 2 has an older f.c" in reply["reasons"][0]
