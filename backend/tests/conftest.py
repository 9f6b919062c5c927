import pytest

from backend.tests.servers import Postgres, postgres_program
from backend.tests.support import FINGERPRINT, serving
from maskbench_backend.services.context import Service
from maskbench_backend.settings import Settings
from maskbench_backend.store.database import Database


@pytest.fixture(scope="session")
def postgres(require_program):
    require_program(postgres_program("initdb"))
    with Postgres("fsync=off") as server:
        yield server


@pytest.fixture
def new_url(request, tmp_path_factory):
    def make(kind):
        if kind == "sqlite":
            return f"sqlite:///{tmp_path_factory.mktemp('store')}/maskbench.db"
        return request.getfixturevalue("postgres").new_schema()

    return make


@pytest.fixture
def new_service(request, new_url):
    def make(kind):
        database = Database.open(new_url(kind))
        request.addfinalizer(database.close)
        return Service(database, Settings(), lambda: FINGERPRINT, annotate=None)

    return make


@pytest.fixture(params=["sqlite", "postgresql"])
def kind(request):
    return request.param


@pytest.fixture
def service(new_service, kind):
    return new_service(kind)


@pytest.fixture
def api(service):
    with serving(service) as client:
        yield client
