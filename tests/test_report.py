import importlib
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import testalloc as ta
from testalloc.scenario.catalog import AGENTS

REPORT = Path(__file__).parents[1] / "report"


@pytest.fixture
def build(monkeypatch):
    monkeypatch.syspath_prepend(REPORT)
    return importlib.import_module("build")


@pytest.fixture
def regions(monkeypatch):
    monkeypatch.syspath_prepend(REPORT.parent)
    return importlib.import_module("benchmarks.regions")


def test_each_run_is_the_programme_but_for_what_it_varies(build):
    setting = {"end": "2020-08-31", "replications": 2}
    runs = {kind: s.resolved() for kind, s in build.experiments.scenarios(setting).items()}
    programme = ta.Scenario("programme").resolved()
    for kind in ("programme", "seasons", "supply"):
        for section in ("world", "shipping", "stock", "uncertainty"):
            assert runs[kind][section] == programme[section]
    assert runs["replay"]["shipping"] == programme["shipping"]
    assert runs["unguarded"]["shipping"]["every"] == programme["shipping"]["every"]
    assert all(run["baseline"] == "population" for run in runs.values())


def test_highest_positivity_first_fills_counties_to_their_caps(build):
    """Ten equal counties with a floor of 25 kits and a cap of 500 share 1,000."""
    rates = {f"County {n}": n / 50 for n in range(1, 11)}
    counties = tuple(ta.County(name, 100_000) for name in rates)
    dates = pd.date_range("2021-01-01", periods=21)
    tests = np.full((len(dates), len(rates)), 1000.0)
    data = ta.Panel(counties, dates, tests * list(rates.values()), tests, "Made up")
    settings = dict(build.experiments.POLICIES["top-first"].agent)
    agent = AGENTS.find(settings.pop("name"))(**settings)
    rails = ta.Shipping(population_share=0.25, share_cap=5)
    run = ta.Simulation(data, [agent], kits_per_day=1000, shipping=rails, replications=1).run()
    assert run.case.kits(agent.name)[-1].tolist() == [25] * 8 + [300, 500]


def test_the_paper_reports_on_the_days_that_were_held_out(build, regions):
    assert {
        "Florida": (regions.FLORIDA, *regions.FLORIDA_DAYS.values()),
        "New York": (regions.NEW_YORK, *regions.YEAR.values()),
    } == build.experiments.STATES


def test_the_limits_name_the_state_whose_total_was_tuned_on(regions, real_data):
    assert {"Florida", "New York"} & set(regions.state_names()[::2]) == {"New York"}


def test_a_range_is_left_out_if_its_ends_read_the_same(build):
    wide, narrow = (
        pd.Series({"gain": 0.021, "gain_low": low, "gain_high": 0.024}) for low in (-0.03, 0.018)
    )
    assert build.paper.change_range(wide) == "+2% (−3 to 2)"
    assert build.paper.change_range(narrow) == "+2%"


def test_the_build_says_how_to_give_it_data(build, tmp_path):
    with pytest.raises(SystemExit, match="Set TESTALLOC_DATA"):
        build.main(None, quick=True, out=tmp_path, workers=1)


def test_the_build_names_the_missing_files(build, tmp_path):
    (tmp_path / "fdoh").mkdir()
    (tmp_path / "fdoh/archive.tar.gz").touch()
    missing = "lacks nyt/us-counties-2020-04-17.csv, other/new-york-testing.csv."
    with pytest.raises(SystemExit, match=re.escape(missing)):
        build.main(str(tmp_path), quick=True, out=tmp_path / "out", workers=1)
    assert not (tmp_path / "out").exists()


def test_sentences_follow_the_results_and_false_claims_are_caught(build):
    template = '{{ gain|more }}{% do claim(gain > 0, "It gains.") %}'
    assert build.paper.render(template, {"gain": 0.25}) == ("25% more", [])
    assert build.paper.render(template, {"gain": -0.25}) == ("25% fewer", ["It gains."])


def test_the_paper_shows_each_figure_and_they_are_small():
    shown = re.findall(r"\]\(figures/(.+?)\)", (REPORT / "README.md").read_text(encoding="utf-8"))
    sizes = {path.name: path.stat().st_size for path in REPORT.glob("figures/*")}
    assert sorted(shown) == sorted(sizes)
    assert max(sizes.values()) < 200_000
