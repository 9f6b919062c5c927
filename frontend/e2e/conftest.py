import pytest
from playwright.sync_api import expect, sync_playwright

from frontend.e2e.pages import FRONTEND, Visit
from frontend.e2e.server import Server

# Generous, since a page may wait for firmware to build on a busy machine.
PATIENCE_MILLISECONDS = 90_000


@pytest.fixture(scope="session")
def chromium(require_program):
    path = require_program("chromium")
    assert (FRONTEND / "dist/index.html").is_file(), "the dashboard is not built: run `make setup`"
    return path


# Playwright keeps an event loop running in this thread, which must be gone before other parts' tests run.
@pytest.fixture(scope="module")
def browser(chromium):
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def server(chromium, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("dashboard"), "--workers", "1") as running:
        yield running


@pytest.fixture(scope="session")
def sweep(server):
    """Two conversions that DAn22 measured too, at 1 to 4 shares and three speeds of randomness."""
    bench = {"family": "a2b", "variants": "dan22-one-hot,cgv14-bitsliced", "profile": "stm32f407"}
    axes = {"shares": "1-4", "params": {"bits": 8, "batch": 32}, "rng": "trng,free,200"}
    return server.run(name="Two conversions", bench=bench | axes)


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails on any console error, and on any request to another origin."""
    visits = []

    def open_page(server, path, **options):
        context = browser.new_context(
            base_url=server.url, **{"viewport": {"width": 1440, "height": 900}} | options
        )
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        visits.append(Visit(context.new_page(), server.url, tolerated))
        visits[-1].page.goto(path)
        return visits[-1].page

    #: The browser logs every refused request. A test that provokes some adds their statuses here.
    tolerated = open_page.tolerated = []
    yield open_page
    for each in visits:
        each.page.context.close()
    assert [problem for each in visits for problem in each.problems] == []
