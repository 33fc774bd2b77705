"""The page in the system's Chromium."""

import shutil
from dataclasses import replace

import pytest

import testalloc as ta
from testalloc.datasets.provenance import Provenance

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
PHONE, DESKTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 800}
COMMAND = "testalloc run mine.toml " + " ".join(["--test-counts daily --date-order day-first"] * 4)


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        quiet = ["--disable-background-networking"]
        yield driver.chromium.launch(executable_path=CHROMIUM, args=quiet)


@pytest.fixture(scope="module")
def reports(made, swept, hostile, tmp_path_factory):
    """Each page's address."""
    folder = tmp_path_factory.mktemp("reports")
    clinics = [ta.County(f"Clínica {n}") for n in range(1, 41)]
    stopped = Provenance("Synthetic", unreported={"Bay": "2020-06-06"})
    runs = {
        "plain": replace(made(days=40), command=COMMAND),
        "clinics": made(counties=clinics, provenance=Provenance("Synthetic", place_noun="clinics")),
        "stopped": made(provenance=stopped),
        "sweep": swept(*[{"a": (n, 1), "b": (2, 2)} for n in range(9)], key="result_delay"),
        "hostile": hostile,
    }
    for name, results in runs.items():
        ta.write_report(results, folder / name, formats=())
    return {name: (folder / name / "report.html").as_uri() for name in runs}


@pytest.fixture
def visit(browser, reports):
    """Opens a page, and fails the test if it logs anything or fetches anything."""
    trouble, pages = [], []

    def open_page(name, **options):
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        own = (*reports.values(), "data:")
        page.on("request", lambda asked: asked.url.startswith(own) or trouble.append(asked.url))
        page.goto(reports[name])
        return page

    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


def rows(page, table):
    return [text.split("\t") for text in page.locator(f"#{table} tbody tr").all_inner_texts()]


def fills(page, layer):
    places = page.locator(f"#{layer}-map .place")
    return places.evaluate_all("paths => paths.map(path => path.getAttribute('fill'))")


def test_the_controls_redraw_the_maps(visit):
    page = visit("plain")
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    page.get_by_label("Date").fill("2020-06-10")
    assert page.inner_text("#showing").endswith(", 2020-06-10")
    assert rows(page, "places")[0] == ["Bay", "60", "6", "12.5%"]
    kits, rates = fills(page, "kits"), fills(page, "rates")
    page.get_by_role("slider").press("End")
    assert page.get_by_label("Date").input_value() == "2020-07-10"
    assert fills(page, "kits") != kits and fills(page, "rates") != rates
    kits, rates = fills(page, "kits"), fills(page, "rates")
    page.select_option("#agent", index=2)
    assert rows(page, "places")[0] == ["Bay", "360", "36", "50.0%"]
    assert fills(page, "kits") != kits and fills(page, "rates") == rates
    page.get_by_label("Date").fill("2019-01-01")
    page.get_by_label("Date").blur()
    assert page.get_by_label("Date").input_value() == "2020-07-10"


def test_a_county_stays_chosen_and_has_its_months(visit):
    page = visit("plain")
    page.locator("#kits-map .place").first.click()
    page.locator("#kits-map .place").last.hover()
    page.get_by_role("slider").fill("9")
    assert page.inner_text("#readout") == "Alachua: 20 kits, 2 positive results; positivity 4.2%."
    # The second agent sends the first county 2d kits on day d: 2(1 + … + 30), and 2(31 + … + 40).
    assert rows(page, "months") == [
        ["June 2020", "930", "93", "6.5%"],
        ["July 2020", "710", "71", "14.8%"],
    ]
    assert page.get_attribute("#kits-chart .line", "d").endswith("L100 0h0")
    assert page.locator("#kits-chart .y-ticks span").all_inner_texts() == ["80", "40", "0"]


@pytest.mark.parametrize("viewport", [PHONE, DESKTOP])
def test_the_keyboard_reaches_a_county_and_a_day(visit, viewport):
    page = visit("plain", viewport=viewport)
    page.get_by_role("link", name="Where the kits went").press("Enter")
    for key in ("Tab", "Home", "Tab", "A", "Tab", "Space"):
        page.keyboard.press(key)
    assert page.inner_text("#readout").startswith("Alachua: 1 kit, 0.1 positive")
    page.get_by_label("Search").focus()
    page.keyboard.type("bak")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#readout").startswith("Baker: 2 kits")
    playwright.expect(page.locator("#readout")).to_be_in_viewport()


def test_every_place_is_listed_by_its_own_noun_without_a_map(visit):
    page = visit("clinics")
    assert page.inner_text("#listed") == "Showing 12 of 40."
    page.get_by_role("button", name="Show all").click()
    assert len(rows(page, "places")) == 40
    page.get_by_label("Search").fill("clinica 27")
    assert [row[0] for row in rows(page, "places")] == ["Clínica 27"]
    assert "county" not in page.inner_text("main").lower()


def test_a_county_with_no_reports_has_no_positivity(visit):
    page = visit("stopped")
    assert rows(page, "places")[0][3] == "15.0%"  # the mean of its five days of reports
    page.get_by_role("slider").fill("5")
    assert page.inner_text("#readout").endswith("; no reports.")
    assert fills(page, "rates")[2] == "#d5d9de"


def test_back_brings_the_controls_and_the_map_back_together(visit, reports):
    page = visit("plain")
    page.select_option("#agent", index=0)
    page.get_by_role("slider").fill("9")

    def state():
        controls = [page.input_value(f"#{name}") for name in ("agent", "date", "step")]
        return controls, page.inner_text("#showing"), fills(page, "kits")

    before = state()
    page.get_by_role("link", name="Assumptions").click()
    # The browser tells the page of the new entry a moment later, though sooner than a hand moves.
    page.evaluate("history.state || new Promise(done => addEventListener('hashchange', done))")
    page.goto(reports["sweep"])
    page.go_back()
    assert state() == before


def test_users_text_stays_text(visit, hostile_labels):
    page = visit("hostile")
    script, image, *_ = hostile_labels
    assert page.inner_text("h1") == image
    assert page.title().startswith(image)
    assert page.text_content(".command").endswith(script)
    assert page.locator("#agent option").all_text_contents() == hostile_labels
    assert page.locator("#places tbody th").all_text_contents() == hostile_labels[::-1]
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


@pytest.mark.parametrize("name", ["plain", "sweep", "hostile"])
def test_on_a_phone_all_text_is_legible_and_on_the_screen(visit, name):
    page = visit(name, viewport=PHONE)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")  # unfolds everything
    unreadable = """[...document.querySelectorAll('main *')].filter(part =>
        part.getBoundingClientRect().right > 390 || parseFloat(getComputedStyle(part).fontSize) < 12
    ).map(part => part.outerHTML)"""
    assert page.evaluate(unreadable) == []
    assert page.locator("svg text").count() == 0


def test_on_a_phone_the_cost_is_on_the_first_screen_and_the_readout_beside_the_map(visit):
    page = visit("plain", viewport=PHONE)
    playwright.expect(page.locator("#finding")).to_be_in_viewport(ratio=1)
    page.evaluate("document.getElementById('where').scrollIntoView()")
    for part in ("#controls", "#readout", "#kits-map", "#rates-map"):
        playwright.expect(page.locator(part)).to_be_in_viewport(ratio=1)


def test_a_command_never_breaks_inside_a_flag(visit):
    page = visit("plain", viewport=PHONE)
    assert page.text_content(".command") == COMMAND
    heights = page.locator(".command span").evaluate_all("all => all.map(s => s.offsetHeight)")
    assert len(set(heights)) == 1 < page.locator(".command").bounding_box()["height"] / heights[0]


def test_printing_unfolds_every_table_and_drops_the_controls(visit):
    page = visit("sweep")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert page.locator(".case caption").last.inner_text().startswith("Result delay 7.")
    assert page.locator("#controls").is_hidden()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("details[open]").count() == 0


def test_a_sweeps_tables_of_places_name_their_case(visit):
    page = visit("sweep")
    for table in ("months", "places"):
        assert "(result delay 0)" in page.inner_text(f"#{table} caption")


def test_the_page_reads_without_scripts(visit):
    page = visit("plain", java_script_enabled=False)
    assert page.locator("#controls").is_hidden()
    assert page.locator("#kits-map .place").first.is_visible()
