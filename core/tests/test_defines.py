import pytest

from maskbench_core.errors import BadInputError
from maskbench_core.records.results import Result
from maskbench_core.sweeps.attaching import attach_files
from maskbench_core.sweeps.benches import bench_of
from maskbench_core.sweeps.bundles import Part
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from worker.tests.schemes.layouts import below, toy, write

FUNCTION = {"function": "f", "sources": "f.c", "shares": 1}


def config_of(defines):
    return parse_config({"bench": FUNCTION | {"defines": defines}, "files": {"f.c": b""}})


@pytest.mark.parametrize("bench", [FUNCTION, {"scheme_folders": "toy/m4"}])
def test_lists_are_swept_and_each_run_has_its_own_origin_and_files(bench, tmp_path):
    headers = {"a.h": "", "b.h": "", "f.c": "#include CHOSEN"}
    write(tmp_path, headers | below("toy/m4", toy() | headers))
    defines = {"CHOSEN": ['"a.h"', '"b.h"'], "N": [4, "8", 4], "FAST": True}

    runs = expand(attach_files(parse_config({"bench": bench | {"defines": defines}}), tmp_path)).runs

    assert [(run.own_code or run.scheme_code).defines for run in runs] == [
        {"CHOSEN": f'"{header}.h"', "N": number, "FAST": "1"} for header in "ab" for number in "48"
    ]
    assert [run.origin for run in runs] == [f'CHOSEN="{each}.h" N={n}' for each in "ab" for n in "48"]
    included = [[name[-3] for name in run.files if name.endswith(("a.h", "b.h"))] for run in runs]
    assert included == [["a"], ["a"], ["b"], ["b"]]


@pytest.mark.parametrize(
    "value", ["4-8", "4 \u2013 8", "4..8", "4,8", "4;8", "[4, 8]", "FAST,SAFE", "4, N=8", "4 N=8"]
)
def test_what_may_mean_several_values_runs_only_alone_in_a_list(value):
    for typed in (value, [value, 9], [value, value]):
        config = config_of({"N": typed})
        with pytest.raises(BadInputError, match="may mean several values") as caught:
            expand(config)
        assert caught.value.key == "bench[1].defines.N"
    (run,) = expand(config := config_of({"N": [value]})).runs
    assert run.own_code.defines == {"N": value}
    assert bench_of(run).defines == config.bench[0].defines


@pytest.mark.parametrize(
    "value", ["(4-8)", "256-1", "-4", "MAX(4, MIN(8, 9))", "{1, 2}", '"a, b"', "','", ""]
)
def test_a_text_is_one_value(value):
    (run,) = expand(config := config_of({"N": value})).runs
    assert run.own_code.defines == config.model_dump()["bench"][0]["defines"] == {"N": value}


@pytest.mark.parametrize(
    ("defines", "message"),
    [
        ({"N": []}, "defines.N: is empty"),
        ({"N": [[4, 8]]}, "defines.N: must be a number or one line"),
        ({"NSHARES": [2, 3]}, "follows `shares`"),
        ({name: list(range(10)) for name in "ABCDEFGHIJ"}, "has 10,000,000,000 runs"),
    ],
)
def test_bad_sweeps(defines, message):
    with pytest.raises(BadInputError, match=message):
        expand(config_of(defines))


def test_a_released_bundle_replays_a_define_that_a_config_could_no_longer_have():
    (run,) = expand(config_of({"KEY": ["1,2,3"]})).runs
    part = Part.model_validate({"config": config_of({"KEY": "1,2,3"}), "results": [Result.of(run, "ok")]})
    assert expand(part.config).runs == [run]
