import http.client
import json
import tomllib
from concurrent.futures import ThreadPoolExecutor

from prometheus_client.parser import text_string_to_metric_families

from backend.tests.support import OWN_CODE, drain, outcome, serving, spec, specs, submit, worker
from maskbench_backend.api.gate import MAX_UPLOAD_BYTES
from maskbench_backend.services.leases import RunQueue
from maskbench_core.reading.limits import MAX_CONFIG_BYTES
from maskbench_core.resources import bench_configs_dir

TOML = {"Content-Type": "application/toml"}
JSON = {"Content-Type": "application/json"}
TYPED = 'name = "Größe <b>"\r\n[[bench]]\r\nfamily = "A2B"\r\nvariants = "cgv14"\r\norders = "1\u20132"\r\n'


def test_a_config_is_taken_as_json_or_as_typed_toml(service, api):
    loose = {"name": "Größe <b>", "bench": {"family": "a2b", "variants": "cgv14", "orders": "1..2"}}
    responses = [
        api.post("jobs", json=loose),
        api.post("jobs", content=json.dumps(loose).encode("utf-8-sig"), headers=JSON),
        api.post("jobs", content=TYPED.encode("utf-16"), headers=TOML),
    ]
    for number, response in enumerate(responses, 1):
        assert (response.status_code, response.headers["location"]) == (201, f"/api/v1/jobs/{number}")
        assert (response.json()["name"], response.json()["status"]) == ("Größe <b>", "queued")
        assert [run["spec"]["shares"] for run in api.get(f"jobs/{number}/runs").json()["items"]] == [2, 3]
    drain(service)
    assert [item["cycles"] for item in api.get("results?job=3").json()["items"]] == [2001, 3001]


def test_a_preview_lists_unsupported_runs_and_stores_nothing(api):
    config = {"bench": {"family": "a2b", "variants": "cgv14", "shares": [2, 3, 64]}}
    preview = api.post("jobs/preview?limit=1", json=config).json()
    assert (preview["count"], preview["unsupported_count"], len(preview["runs"])) == (3, 1, 1)
    assert (preview["unsupported"][0]["shares"], preview["waiting"][0]["runs"]) == (64, 2)
    assert api.get("jobs").json() == {"items": [], "next": None}


def test_bad_submissions_name_the_field_and_store_nothing(api):
    for request, status, field, words in [
        ({"json": {"bench": {"family": "a2c"}}}, 422, "bench[1].family", "did you mean 'a2b'"),
        ({"json": {"bench": {"family": "a2b", "sharez": 2}}}, 422, "bench[1].sharez", "'shares'"),
        (
            {"json": {"bench": {"family": "a2b", "seed": "1-1000", "rng": list(range(1, 99))}}},
            422,
            "bench",
            "limit",
        ),
        ({"json": OWN_CODE | {"name": "two\nlines"}}, 422, "name", "one line"),
        ({"json": OWN_CODE, "params": {"priority": 101}}, 422, "priority", "100"),
        ({"json": []}, 422, "body", "table"),
        ({"content": '{"bench": ', "headers": JSON}, 422, "body", "not valid JSON"),
        ({"content": "[" * 100_000, "headers": JSON}, 422, "body", "not valid JSON"),
        ({"content": '{"description": "\\ud800"}', "headers": JSON}, 422, "body", "not valid JSON"),
        ({"content": '{"bench": 1, "bench": 2}', "headers": JSON}, 422, "bench", "twice"),
        ({"content": "shares = 2-4", "headers": TOML}, 422, "body", "need quotes"),
        ({"content": "#" * (MAX_CONFIG_BYTES + 1), "headers": TOML}, 413, "body", "limit"),
        ({"data": {"bench": "x"}}, 415, "Content-Type", "application/json"),
    ]:
        response = api.post("jobs", **request)
        assert (response.status_code, response.json()["field"]) == (status, field)
        assert words in response.json()["message"]
    assert api.get("jobs").json()["items"] == []


def test_an_oversized_body_is_refused_before_it_is_sent(api):
    connection = http.client.HTTPConnection(api.base_url.host, api.base_url.port, timeout=30)
    connection.request("POST", "/api/v1/jobs", headers=JSON | {"Content-Length": str(MAX_UPLOAD_BYTES + 1)})
    response = connection.getresponse()
    assert (response.status, json.load(response)["field"]) == (413, "body")
    connection.close()
    without_length = api.post("worker/claim", content=iter([b" " * MAX_CONFIG_BYTES, b"{}"]), headers=JSON)
    assert (without_length.status_code, without_length.json()["field"]) == (413, "body")


def test_an_idempotency_key_gives_one_job_even_in_a_race(api):
    def post(config):
        return api.post("jobs", json=config, headers={"Idempotency-Key": "nightly 7"})

    with ThreadPoolExecutor(4) as threads:
        responses = list(threads.map(post, [OWN_CODE] * 4))
    assert sorted(response.status_code for response in responses) == [200, 200, 200, 201]
    assert len({response.json()["id"] for response in responses}) == len(api.get("jobs").json()["items"]) == 1
    other = post(OWN_CODE | {"name": "other"})
    assert (other.status_code, other.json()["field"]) == (409, "Idempotency-Key")


def test_events_follow_a_job_to_its_end(service, api):
    submit(service, specs(2))
    queue, events = RunQueue(service), []
    with api.stream("GET", "jobs/1/events") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        for line in response.iter_lines():
            if line.startswith("event: "):
                name = line.removeprefix("event: ")
            elif line.startswith("data: "):
                counts = json.loads(line.removeprefix("data: "))["counts"]
                events.append((name, counts["finished"]))
                if not counts["running"] and (claim := queue.claim(worker())):
                    queue.finish(claim.lease, outcome(claim.spec), claim.fingerprint)
    assert list(dict.fromkeys(events)) == [("job", 0), ("job", 1), ("job", 2), ("end", 2)]


def test_jobs_are_listed_cancelled_retried_and_resubmitted(api):
    for _ in range(3):
        api.post("jobs", json=OWN_CODE)
    assert api.post("jobs/2/cancel").json()["counts"]["statuses"] == {"cancelled": 2}
    assert [job["id"] for job in api.get("jobs?status=cancelled").json()["items"]] == [2]
    first = api.get("jobs?limit=2").json()
    rest = api.get("jobs", params={"cursor": first["next"]}).json()
    assert [job["id"] for job in first["items"] + rest["items"]] == [3, 2, 1]
    assert len(api.get("jobs/2/runs?state=finished&status=cancelled").json()["items"]) == 2
    assert api.post("jobs/2/retry").json()["status"] == "queued"
    assert api.get("jobs/2/runs?state=finished").json()["items"] == []
    assert api.post("jobs/2/retry").status_code == 409
    again = api.post("jobs", json=api.get("jobs/1/config").json()).json()["id"]
    assert api.get(f"jobs/{again}/runs").json()["items"][0]["spec"] == api.get("runs/1").json()["spec"]


def test_logs_and_artifacts_are_never_pages(service, api):
    submit(service, [spec()])
    files = {'a";b\u00e9.html': b"<script>", "firmware.map": b"map"}
    drain(service, lambda run: outcome(run, artifacts=files).model_copy(update={"log": "<script>"}))
    assert [(file["name"], file["size"]) for file in api.get("runs/1").json()["artifacts"]] == [
        (name, len(contents)) for name, contents in files.items()
    ]
    log, file = api.get("runs/1/log"), api.get("runs/1/artifacts/a%22%3Bb%C3%A9.html")
    assert (log.text, log.headers["content-type"]) == ("<script>", "text/plain; charset=utf-8")
    assert (file.content, file.headers["content-type"]) == (b"<script>", "application/octet-stream")
    assert file.headers["content-disposition"] == 'attachment; filename="run-1-a%22%3Bb%C3%A9.html"'
    assert log.headers["x-content-type-options"] == "nosniff"
    assert "did you mean 'firmware.map'" in api.get("runs/1/artifacts/firmware.mop").json()["message"]
    for path in (
        "jobs/9",
        "jobs/9/runs",
        "jobs/9/events",
        "runs/9",
        "runs/9/log",
        "runs/1/profile",
        "nothing",
    ):
        response = api.get(path)
        assert (response.status_code, set(response.json())) == (404, {"message", "field"}), path


def test_configs_round_trip_through_toml(api):
    ready = api.get("configs").json()
    assert len(ready) == len(list(bench_configs_dir().glob("*.toml")))
    awkward = {
        "name": 'a "b" \\',
        "description": "two\nlines",
        "bench": [
            {"family": "a2b", "bindings": {"add.and": "isw"}, "params": {"bits": [8, 16]}},
            {"function": "f", "sources": "my file.c", "secrets": [{"symbol": "x"}], "defines": {"N": '"1"'}},
        ],
    }
    for config in [api.post("configs/parse", json=awkward).json(), *(entry["config"] for entry in ready)]:
        text = api.post("configs/render", json=config).json()["toml"]
        assert text.count("[[bench]]") == len(tomllib.loads(text)["bench"])
        assert api.post("configs/parse", content=text, headers=TOML).json() == config | {"files": {}}


def test_the_catalogue_and_profiles_are_served_without_server_paths(api):
    catalogue = api.get("catalogue")
    assert catalogue.json()["families"]["a2b"]["variants"]["cgv14"]["name"] == "cgv14"
    assert str(bench_configs_dir().parent) not in catalogue.text
    assert "stm32f407" in [profile["name"] for profile in api.get("profiles").json()]
    assert tomllib.loads(api.get("profiles/stm32f407/source").text)["clock_hz"] == 24_000_000


def test_health_counts_the_workers_that_cannot_get_work_and_names_none(service, api):
    queue = RunQueue(service)
    queue.announce(worker())
    assert api.get("health?strict=true").json()["status"] == "ok"
    queue.announce(worker(fingerprint="yesterday"))
    queue.announce(worker().model_copy(update={"trouble": "no broker at lab.example"}))
    health = api.get("health")
    assert (health.status_code, health.json()["status"]) == (200, "degraded")
    assert health.json()["problems"] == ["2 of 3 workers cannot get work"]
    assert api.get("health?strict=true").status_code == 503
    assert "maskbench_workers_stalled 2.0" in api.get("metrics").text


def test_metrics_and_workers_show_the_queue(service, api):
    submit(service, [*specs(3), spec(toolchain="gcc"), spec(unsupported="no")])
    queue, present = RunQueue(service), worker(slots=4)
    queue.announce(present)
    queue.claim(present)
    samples = {
        (sample.name.removeprefix("maskbench_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(api.get("metrics").text)
        for sample in family.samples
    }
    assert [
        samples[name,] for name in ("runs_queued", "runs_unservable", "runs_running", "worker_slots")
    ] == [3, 1, 1, 4]
    assert (samples["jobs", "running"], samples["results", "unsupported"], samples["results", "ok"]) == (
        1,
        1,
        0,
    )
    assert [(listed["alive"], listed["running"]) for listed in api.get("workers").json()] == [(True, [1])]


def test_the_dashboard_is_served_for_any_view(new_service, tmp_path, monkeypatch):
    folder = tmp_path / "dist"
    monkeypatch.setattr("maskbench_backend.api.app.dashboard_dir", lambda: folder)
    with serving(new_service("sqlite")) as api:
        root = str(api.base_url).removesuffix("/api/v1/")
        assert "not built" in api.get(root).json()["message"]
        (folder / "assets").mkdir(parents=True)
        (folder / "index.html").write_text("<title>maskbench</title>")
        (folder / "assets" / "app-1.js").write_text("0;" * 5000)
        (tmp_path / "private").write_text("private")
        for view in ("/", "/jobs/7", "/catalogue/a2b/v1.2", "/%2e%2e/private"):
            page = api.get(root + view)
            assert (page.text, page.headers["cache-control"]) == ("<title>maskbench</title>", "no-cache")
            assert "default-src 'self'" in page.headers["content-security-policy"]
        script = api.get(f"{root}/assets/app-1.js")
        assert (script.headers["content-encoding"], script.text) == ("gzip", "0;" * 5000)
        assert api.get(f"{root}/assets/gone.js").status_code == 404
