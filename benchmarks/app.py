"""How long the app's plan takes to redraw in a browser, from a key to the new maps and table.

python benchmarks/app.py

It needs the `test` extra and Chromium. Each wait includes the quarter of a second for which the
page lets the user go on typing.
"""

import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
from measuring import show
from playwright.sync_api import Page, sync_playwright

import testalloc as ta
from testalloc.datasets.sources.synthetic import synthetic_panel

REGIONS = {"Delaware": "Delaware", "Florida": "Florida", "Texas": "Texas", "The US": None}
CHANGES = {
    "supply": ("kits", range(200_000, 900_000, 100_000)),
    "guaranteed share": ("population_share", range(30, 65, 5)),
    "minimum": ("minimum", range(10, 45, 5)),
}

# Types a value, and returns the seconds until the browser has painted the last part of the plan.
_TIMED_CHANGE = """([id, value]) => new Promise((done) => {
  const box = document.getElementById(id), began = performance.now();
  const waiting = new Set(["plan-overview", "plan-places", "plan-grounds"]);
  $(document).on("shiny:value.timing", ({ name }) => {
    waiting.delete(name);
    if (waiting.size) return;
    $(document).off(".timing");
    requestAnimationFrame(() => setTimeout(() => done((performance.now() - began) / 1000)));
  });
  box.value = value;
  box.dispatchEvent(new Event("input"));
})"""


def redraws(page: Page, server: psutil.Process, region: str, table: Path) -> None:
    page.locator("[data-upload=data-sent]").set_input_files(table)
    page.locator(".in-use", has_text=table.name).wait_for()
    page.get_by_role("tab", name="Plan").click()
    page.locator(".places table").wait_for()
    for change, (control, values) in CHANGES.items():
        before = sum(server.cpu_times()[:2])
        waits = [page.evaluate(_TIMED_CHANGE, [f"plan-{control}", value]) for value in values]
        cpu = (sum(server.cpu_times()[:2]) - before) / len(waits)
        assert page.locator(".finding").is_visible(), "a refusal is no redraw"
        show(f"{region}: a new {change} (CPU {cpu:.2f} s)", np.median(waits), "s", under=1)


def main() -> None:
    command = [sys.executable, "-m", "testalloc", "app", "--no-browser"]
    with (
        psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as driver,
        tempfile.TemporaryDirectory() as folder,
    ):
        try:
            address = re.search(r"http\S+", server.stdout.readline())[0]
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
            for region, state in REGIONS.items():
                counties = [county for county in ta.us_counties(state) if county.population]
                table = Path(folder, "synthetic.csv")
                synthetic_panel(counties, 0).to_frame().to_csv(table, index=False)
                with browser.new_page() as page:
                    page.set_default_timeout(300_000)
                    page.goto(address)
                    page.locator(".in-use").wait_for()
                    redraws(page, server, f"{region}, {len(counties):,} counties", table)
        finally:
            server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
