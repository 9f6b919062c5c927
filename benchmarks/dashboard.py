"""What a first visit downloads, and how fast the compare page follows a filter among 10,000 results."""

import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.report import figure
from frontend.e2e.server import Server
from maskbench.wiring import open_service
from maskbench_backend.services import jobs, runs, submission
from maskbench_backend.services.recording import Ending, record
from maskbench_backend.store.tables import queue
from maskbench_core.records.results import Result
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand

#: As many as a page can draw: 6 panels of 40 lines, and 42 points along each.
SWEEP = {
    "family": "a2b",
    "variants": "tuned,cgv14-bitsliced,bc22-bitsliced,bbe18-kogge-stone",
    "shares": "2-7",
    "params": {"batch": "1-42"},
    "seed": "1-10",
}
VIEWS = {
    "All in one figure": "x=param.batch&panels=shares",
    "As ratios in one figure": "x=param.batch&panels=shares&view=ratio",
    "On pages of six panels": "",
}
CHANGES = 20
PATIENCE_MILLISECONDS = 120_000

_TRANSFERRED = """() => ["navigation", "resource"].flatMap((kind) => performance.getEntriesByType(kind))
    .reduce((total, entry) => total + entry.transferSize, 0)"""
# From the click to the end of the frame that shows the new figure.
_TIMED_CLICK = """async (box) => {
    const lines = () => document.querySelectorAll("[data-label=line] path").length;
    const [before, started] = [lines(), performance.now()];
    box.click();
    do await new Promise(requestAnimationFrame); while (lines() === before);
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - started;
}"""


def fill_store() -> int:
    """One real sweep with placeholder numbers. All are of one family, so the page holds them all at once."""
    sweep = expand(config := parse_config({"bench": SWEEP}))
    with open_service() as service:
        job, _ = submission.submit(service, submission.Submission(config, sweep))
        first = runs.list_runs(service, job, None, (), None, 1).items[0].id
        endings = [
            Ending(run_id, spec, Result.of(spec, "ok", cycles=run_id * spec.shares**2, random_bytes=run_id))
            for run_id, spec in enumerate(sweep.runs, first)
        ]
        with service.database.write() as connection:
            connection.execute(queue.delete())
            record(connection, job, endings)
        return jobs.get_job(service, job).counts.statuses["ok"]


def first_load_bytes(page: Page, url: str) -> int:
    page.goto(url)
    expect(page.get_by_role("button", name="Run the quick tour")).to_be_enabled(timeout=PATIENCE_MILLISECONDS)
    page.evaluate("document.fonts.ready.then(() => null)")
    return int(page.evaluate(_TRANSFERRED))


def filter_milliseconds(page: Page, address: str) -> tuple[list[float], float]:
    """Hides and shows one variant, which redraws every panel. Also gives the mean CPU time of the page."""
    page.goto(address)
    page.get_by_role("button", name="variant").click(timeout=PATIENCE_MILLISECONDS)
    page.wait_for_load_state("networkidle")
    box = page.get_by_role("group", name="variant").get_by_role("checkbox").first
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    timings = [box.evaluate(_TIMED_CLICK) for _ in range(CHANGES)]
    metrics = {each["name"]: each["value"] for each in devtools.send("Performance.getMetrics")["metrics"]}
    return timings, 1000 * metrics["TaskDuration"] / CHANGES


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("needs the program chromium")
    with tempfile.TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith("MASKBENCH_")]:
            del os.environ[name]
        os.environ["MASKBENCH_HOME"] = home
        with Server(Path(home), "--workers", "0") as server, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium)
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            kilobytes = first_load_bytes(page, server.url) / 1000
            figure("First load, with fonts and API replies", kilobytes, "KB", at_most=400)

            stored = fill_store()
            for view, query in VIEWS.items():
                timings, busy = filter_milliseconds(page, f"{server.url}/compare?{query}")
                name = f"{view}: a filter change among {stored:,} results, median of {CHANGES}"
                beside = f"slowest {max(timings):.0f} ms; {busy:.0f} ms of CPU each"
                figure(name, statistics.median(timings), "ms", at_most=200, beside=beside)


if __name__ == "__main__":
    main()
