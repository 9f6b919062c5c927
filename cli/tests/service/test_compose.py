"""docker-compose.yml, without a Docker engine: Compose reads it, and its commands run as plain processes."""

import os
import re
import secrets
import shutil
import subprocess

import pytest
import yaml

from backend.tests.servers import eventually, free_port
from cli.tests.service.workloads import counting
from maskbench.client import Client
from maskbench_core.records.messages import AccessDeniedError

SECRETS = {
    name: secrets.token_hex(24) for name in ("POSTGRES_PASSWORD", "REDIS_PASSWORD", "MASKBENCH_WORKER_TOKEN")
}


@pytest.fixture
def compose_config(request, require_program, tmp_path):
    has_plugin = (
        shutil.which("docker")
        and not subprocess.run(["docker", "compose", "version"], capture_output=True).returncode
    )
    compose = ["docker", "compose"] if has_plugin else [require_program("docker-compose")]
    # A copy, away from any .env in the checkout.
    shutil.copy(request.config.rootpath / "docker-compose.yml", tmp_path)

    def run(variables):
        environment = {name: value for name, value in os.environ.items() if name not in SECRETS} | variables
        return subprocess.run(
            [*compose, "config"], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(compose_config, missing):
    refused = compose_config({name: value for name, value in SECRETS.items() if name != missing})
    assert refused.returncode != 0
    assert f"set {missing} in .env" in refused.stderr


def test_its_commands_make_a_working_service(compose_config, lab, postgres, require_program):
    for program in ("redis-server", "redis-cli", "pg_isready"):
        require_program(program)
    described = compose_config(SECRETS)
    assert described.returncode == 0, described.stderr
    port = free_port()
    text = described.stdout
    database = f"postgresql://maskbench:{SECRETS['POSTGRES_PASSWORD']}@database:5432/maskbench"
    # What Docker's networks and file systems would provide.
    for there, here in {
        database: postgres.url,
        "@broker:": "@127.0.0.1:",
        "//api:": "//127.0.0.1:",
        "0.0.0.0": "127.0.0.1",
        "/tmp/alive": str(lab.folder / "alive"),
    }.items():
        assert there in text
        text = text.replace(there, here)
    services = yaml.safe_load(text)["services"]
    ports = {"5432": postgres.port, "6379": free_port(), "8000": port}

    def local(value):
        return re.sub(r"\b(5432|6379|8000)\b", lambda match: str(ports[match[0]]), value)

    def environment(name):
        return {key: local(value) for key, value in services[name]["environment"].items()}

    def is_healthy(name):
        kind, *command = map(local, services[name]["healthcheck"]["test"])
        check = lab.launch(*(["sh", "-c"] if kind == "CMD-SHELL" else []), *command, **environment(name))
        return check.popen.wait() == 0

    assert is_healthy("database")
    started = {}
    for name in ("broker", "api", "worker"):
        assert not is_healthy(name)
        command = [
            *map(local, services[name]["command"]),
            *(["--bind", "127.0.0.1"] if name == "broker" else []),
        ]
        started[name] = lab.launch(*command, **environment(name))
        eventually(lambda name=name: is_healthy(name))
    started["worker"].wait_for("through the broker")

    with Client(f"127.0.0.1:{port}") as stranger, pytest.raises(AccessDeniedError):
        stranger.workers()
    token = lab.start("token", "create", "me", **environment("api")).wait_for(r"(mb_\S+)\n")[1]
    with Client(f"127.0.0.1:{port}", token) as client:
        assert client.wait(client.submit(counting(3)).id).counts.statuses == {"ok": 3}
    logs = started["api"].log + started["worker"].log
    assert not [secret for secret in SECRETS.values() if secret in logs]
