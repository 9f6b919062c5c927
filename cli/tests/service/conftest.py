import pytest

from backend.tests.servers import Postgres, Redis, postgres_program
from cli.tests.service.processes import Lab


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path) as started:
        yield started


@pytest.fixture
def postgres(require_program):
    require_program(postgres_program("initdb"))
    with Postgres() as server:
        yield server


@pytest.fixture
def redis(require_program):
    require_program("redis-server")
    with Redis() as server:
        yield server
