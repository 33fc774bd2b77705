"""Each part from upload to download, in the system's Chromium, against the command line."""

import re
import shutil
import time
import tomllib
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

import testalloc as ta
from testalloc.tables.limits import MAX_BYTES

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
PATIENCE = 90_000  # milliseconds, as the first run may have kernels to compile

# The dates could be either way round, the counts could be totals, and there are two pathogens.
DOUBTFUL = "date,clinic,pathogen,positives,tests\n" + "".join(
    f"0{day}/0{day + 1}/2021,{clinic},{pathogen},{day * n},{100 + day}\n"
    for day in (1, 2, 3)
    for clinic in ("North", "<img src=x onerror=alert(1)>")
    for n, pathogen in enumerate(("<b>RSV</b>", "Influenza"), 1)
)


class Tab:
    """One tab of the app, as its user works it."""

    def __init__(self, page):
        self.page, self.in_use = page, page.locator(".in-use")
        expect(self.in_use).to_contain_text("Synthetic")

    def open(self, name):
        self.page.get_by_role("tab", name=name).click()

    def control(self, label):
        found = self.page.locator(".tab-pane.active").get_by_label(re.compile(rf"^\s*{label}"))
        found.evaluate("control => control.closest('details')?.setAttribute('open', '')")
        return found

    def fill(self, values):
        for label, value in values.items():
            self.control(label).fill(str(value))
            self.control(label).blur()

    def press(self, name):
        self.page.get_by_role("button", name=name).click()

    def upload(self, path, label="Upload a table"):
        self.control(label).set_input_files(path)

    def use(self, path):
        self.upload(path)
        expect(self.in_use).to_contain_text(path.name)

    def download(self, what):
        link = self.page.get_by_text(f"Download the {what}")
        expect(link).to_have_attribute("href", re.compile("download"))
        with self.page.expect_download() as started:
            link.click()
        return Path(started.value.path()).read_bytes()

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def fits_a_phone(self):
        self.page.set_viewport_size({"width": 390, "height": 844})
        return self.page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with playwright.sync_playwright() as driver:
        quiet = ["--disable-background-networking"]
        yield driver.chromium.launch(executable_path=CHROMIUM, args=quiet)
    expect.set_options(timeout=None)


@pytest.fixture
def new_tab(app, browser):
    """Opens a tab, and fails the test if it meets an error or fetches from anywhere else."""
    trouble, window = [], browser.new_context()
    window.set_default_timeout(PATIENCE)
    window.on("weberror", lambda error: trouble.append(error.error))
    window.on("console", lambda line: line.type == "error" and trouble.append(line.text))
    window.on("request", lambda sent: sent.url.startswith(app.address) or trouble.append(sent.url))

    def opened():
        page = window.new_page()
        page.goto(app.address)
        return Tab(page)

    yield opened
    window.close()
    assert not trouble


@pytest.fixture
def tab(new_tab):
    return new_tab()


@pytest.fixture
def results(tmp_path):
    """Ten weeks of Delaware's three counties, in the command line's working folder."""
    table = ta.load_data(state="Delaware", end="2020-08-09").to_frame()
    table.to_csv(tmp_path / "my results.csv", index=False)
    return tmp_path / "my results.csv"


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def message(done):
    assert done.returncode == 2
    return done.stderr.removeprefix("Error: ").strip()


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_data_asks_its_questions_and_gives_the_command_lines_table(tab, cli, tmp_path):
    tab.upload(written(tmp_path / "lab.csv", DOUBTFUL))
    tab.sees("can be read in more than one way")
    expect(tab.page.get_by_role("checkbox", name="<b>RSV</b>")).to_be_visible()
    expect(tab.in_use).to_contain_text("Synthetic")
    tab.page.locator("[value=dmy]").check()
    for box in tab.page.locator(".questions [type=checkbox]").all():
        box.set_checked(box.get_attribute("value") == "Influenza")
    assert tab.fits_a_phone()
    tab.press("Read it this way")
    expect(tab.in_use).to_contain_text("2 clinics")

    flags = "--date-order", "dmy", "--where", "pathogen=Influenza", "--counts", "daily"
    printed = cli("data", "lab.csv", *flags, "--out", "clean.csv").stdout
    assert tab.download("clean table") == (tmp_path / "clean.csv").read_bytes()
    totals = re.search(r"Positives: (\S+) +Tests: (\S+)", printed).groups()
    assert tuple(tab.page.locator(".totals dd").all_inner_texts()[2:]) == totals
    notes = re.findall(r"^- (.*)", printed, re.MULTILINE)
    assert notes and tab.page.locator("#data-contents li").all_text_contents() == notes
    tab.sees("<img src=x onerror=alert(1)>")
    expect(tab.page.get_by_role("img", name="Line chart")).to_have_count(2)
    assert tab.fits_a_phone()

    tab.control("all of them").check()  # beside Influenza, which stays ticked
    tab.press("Read it this way")
    expect(tab.page.locator(".totals dd").nth(2)).to_have_text(str(2 * (1 + 2 + 3) * (1 + 2)))


def test_a_bad_or_oversized_upload_changes_nothing_else(tab, cli, results, tmp_path):
    bad = written(tmp_path / "bad.csv", "date,county,positives,tests\n2021-01-04,Kent,few,9\n")
    with (large := tmp_path / "large.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    tab.control("Keep one US state").select_option("Delaware")
    tab.use(results)
    tab.open("Plan")
    tab.fill({"Kits to send": 777})
    tab.upload(written(tmp_path / "stock.csv", "county,stock\nKent,5\n"), "Choose a file: Unused")
    tab.sees("stock.csv")
    tab.upload(large, "Choose a file: Unused")
    tab.sees(message(cli("data", large.name)))
    tab.open("Data")
    for file in (bad, large):
        tab.upload(file)
        tab.sees(message(cli("data", file.name, "--state", "Delaware")))
    expect(tab.in_use).to_contain_text(results.name)
    expect(tab.control("Keep one US state")).to_have_value("Delaware")
    tab.press("Keep the data that is in use")
    expect(tab.page.locator("#data-reading .problem")).to_have_count(0)
    tab.open("Plan")
    tab.sees("777 kits for 2020-08-10")
    tab.sees("stock.csv")


def test_compare_gives_the_command_lines_report_and_a_scenario_that_repeats_it(
    tab, cli, results, tmp_path
):
    tab.upload(written(tmp_path / "people.csv", "county,population\nKent,9000\n"), "Choose a file")
    tab.use(results)
    tab.open("Compare")
    tab.control("Share by cases").uncheck()
    tab.control("Take turns").check()
    tab.control("Name the winner by").select_option(label="Points for results")
    tab.fill({"First day": "2020-06-15", "Last day": "2020-07-26", "Runs of each policy": 4})
    tab.fill({"Kits in each delivery": 900, "Days between": 3, "Days on the road": 1})
    tab.fill({"Points for a positive": 7, "Points for a negative": -0.5, "Sensitivity": 80})
    tab.press("Run the comparison")
    report = tab.page.frame_locator("iframe")
    expect(report.locator("h1")).to_contain_text(results.name)
    expect(report.locator("#controls")).to_be_visible()  # which its own script reveals

    scenario = tomllib.loads(text := tab.download("scenario").decode())
    assert (str(scenario["start"]), str(scenario["end"])) == ("2020-06-15", "2020-07-26")
    assert (scenario["kits_per_shipment"], scenario["replications"]) == (900, 4)
    assert scenario["shipping"].items() >= {"every": 3, "transit": 1}.items()
    assert scenario["world"]["sensitivity"] == 0.8
    assert scenario["scores"][0] == {"name": "linear", "positive": 7, "negative": -0.5}
    assert scenario["data"] == {"source": "./my results.csv", "populations": "./people.csv"}
    names = {agent["name"] for agent in scenario["agents"]}
    assert names & {"cases", "round-robin"} == {"round-robin"}
    written(tmp_path / "scenario.toml", text)
    assert cli("run", "scenario.toml", "--no-figures").returncode == 0
    run = ta.load_results(tmp_path / "results/scenario")
    run.command = "testalloc run scenario.toml"
    assert tab.download("report").decode() == ta.report_page(run)

    tab.fill({"Kits in each delivery": 901})
    tab.sees("have changed since this report was made")
    assert tab.download("scenario").decode() == text
    assert tab.fits_a_phone()


def test_stop_and_closing_the_tab_end_every_process_of_a_run(app, tab):
    def working():
        """The app's processes, but for the one that Python keeps to tidy up after others."""
        found = []
        for process in psutil.Process(app.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                command = " ".join(process.cmdline())
                found += [process] if command and "resource_tracker" not in command else []
        return found

    def ended(processes):
        return soon(lambda: not working() and not any(map(psutil.Process.is_running, processes)))

    tab.open("Compare")
    tab.fill({"Runs of each policy": 100_000})
    tab.press("Run the comparison")
    tab.sees(re.compile(r"\d+% done"))
    assert soon(lambda: len(working()) > 1) or psutil.cpu_count() == 1
    workers = working()[1:]
    tab.press("Stop")
    tab.sees("Stopped.")
    assert ended(workers)
    expect(tab.page.get_by_role("button", name="Run the comparison")).to_be_focused()

    tab.page.keyboard.press("Enter")
    tab.sees(re.compile(r"\d+% done"))
    tab.page.close()
    assert ended([])


def test_plan_gives_the_command_lines_workbook_brief_and_backtest(tab, cli, results, tmp_path):
    def sheets(name):
        return {
            k: v.to_csv()
            for k, v in pd.read_excel(tmp_path / name, None, engine="openpyxl").items()
        }

    tab.use(results)
    tab.open("Plan")
    tab.fill({"Kits in a box": 25, "Guaranteed share": 50, "Largest share": "", "Sensitivity": 80})
    tab.fill({"Fewest kits for a place": 9000, "Kits to send": 3000})
    flags = [results.name, "--kits", 3000, "--days", 7, "--box-size", 25, "--sensitivity", 0.8]
    flags += ["--population-share", 0.5, "--share-cap", "none"]
    tab.sees(message(cli("recommend", *flags, "--minimum", 9000)))
    expect(tab.page.get_by_text("Download the workbook")).to_have_count(0)

    flags += ["--minimum", 100, "--maximum", "limits.csv"]
    cli("recommend", *flags[:-2], "--end", "2020-07-26", "--out", "before.xlsx")
    tab.fill({"Fewest kits for a place": 100})
    for label, file in {
        "Most kits": written(tmp_path / "limits.csv", "county,maximum\nSussex,700\n"),
        "Unused": written(tmp_path / "stock.csv", "county,stock\nKent,150\n"),
        "The previous": tmp_path / "before.xlsx",
    }.items():
        tab.upload(file, f"Choose a file: {label}")
        tab.sees(file.name)
    tab.fill({"Ignore results after": "2020-08-02"})
    tab.sees("3,000 kits for 2020-08-03 to 2020-08-09")
    latest = "--stock", "stock.csv", "--previous", "before.xlsx", "--end", "2020-08-02"
    assert cli("recommend", *flags, *latest, "--out", "plan.xlsx").returncode == 0
    (tmp_path / "app.xlsx").write_bytes(tab.download("workbook"))
    assert sheets("app.xlsx") == sheets("plan.xlsx")
    assert tab.download("one-page brief") == (tmp_path / "plan.html").read_bytes()

    cli("recommend", *flags, *latest, "--out", "plan.csv")
    for row in pd.read_csv(tmp_path / "plan.csv").itertuples():
        cells = tab.page.get_by_role("row", name=row.county).locator("td")
        expect(cells.first).to_have_text(f"{row.kits:,}")
        expect(cells.last).to_contain_text(row.reason.partition(":")[0])
    expect(tab.page.get_by_role("img", name="Map")).to_have_count(2)
    tab.fill({"Find a place": "kent"})
    expect(tab.page.locator(".places tbody th")).to_have_text(["Kent"])
    assert tab.fits_a_phone()

    tab.open("Backtest")
    tab.fill({"First plan": "2020-07-05"})
    tab.press("Run the backtest")
    cli("backtest", *flags, "--start", "2020-07-05", "--out", "past")
    assert tab.download("backtest") == (tmp_path / "past/backtest.html").read_bytes()


def test_two_tabs_share_nothing_and_a_closed_ones_files_are_deleted(app, new_tab, results):
    first, second = new_tab(), new_tab()
    first.use(results := results.rename(results.with_name("private.csv")))
    first.open("Plan")
    first.fill({"Kits to send": 500})
    first.sees("500 kits for 2020-08-10")
    second.page.evaluate("Shiny.setInputValue('data-sent', true)")
    second.open("Plan")
    second.sees("10,000 kits for 2021-06-01")
    expect(second.in_use).to_contain_text("Synthetic")
    assert list(app.files.rglob(results.name))
    first.page.close()
    assert soon(lambda: not list(app.files.rglob(results.name)))


def test_the_keyboard_reaches_a_plan_and_a_slip_is_not_taken_for_no_limit(tab):
    keys = tab.page.keyboard
    for key in ("Tab", "ArrowRight", "ArrowRight", "Tab"):
        keys.press(key)
    keys.type("4000")
    tab.sees("4,000 kits for")
    for _ in range(4):
        keys.press("Tab")
    keys.type("1e")
    tab.sees("“Largest share (times the usual)” needs a number.")


def test_no_path_or_class_is_taken_from_the_browser(app, tab, results):
    def send(control, value):
        tab.page.evaluate("([id, value]) => Shiny.setInputValue(id, value)", [control, value])

    written(app.home / "mine.py", "open('imported', 'w').close()")
    send("data-sent", [{"name": "a.csv", "size": 1, "type": "", "datapath": str(results)}])
    tab.open("Plan")
    send("plan-minimum", str(results))
    tab.sees("“Fewest kits for a place” needs a number.")
    tab.open("Compare")
    send("compare-agents", ["mine:Agent"])
    tab.press("Run the comparison")
    tab.sees("That is not one of the choices.")
    expect(tab.in_use).to_contain_text("Synthetic")
    assert not (app.home / "imported").exists()
