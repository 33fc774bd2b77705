"""The checks behind docs/validation.md, against figures that were computed independently."""

import importlib
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import testalloc as ta


@pytest.fixture
def check(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    return lambda name: importlib.import_module(f"benchmarks.validation.{name}")


def near(*figures, within=0.006):
    return pytest.approx(figures, abs=within)


def test_a_known_saturation_is_recovered_from_weekday_swings(check):
    rng, dates = np.random.default_rng(0), pd.date_range("2021-01-04", periods=140)
    outbreaks = rng.lognormal(0, 0.5, (20, 30)).repeat(7, axis=0)
    tests = np.rint(2000 * outbreaks * rng.uniform(0.4, 1.6, outbreaks.shape))
    positives = rng.poisson(outbreaks * tests**0.6).astype(float)
    counties = tuple(ta.County(f"Site {n}") for n in range(30))
    panel = ta.Panel(counties, dates, positives, tests, "Made up")
    fit = check("saturation").weekday_swings(panel)
    assert 0.37 < fit.low < 0.4 < fit.high < 0.43
    assert check("saturation").weekly_swings(panel)[0].high < 0  # misled by the outbreaks


def test_resampling_in_runs_is_less_sure_of_a_lead_that_comes_in_spells(check):
    found, ratio = np.repeat([3.0, 0.5, 2.0, 0.5], 20), check("estimate").resampled_ratio
    singly, in_runs = (ratio(found, np.ones(80), block) for block in (1, 20))
    error = found.std() / np.sqrt(80)
    assert astuple(singly) == near(1.5, 1.5 - 1.96 * error, 1.5 + 1.96 * error, within=0.02)
    assert in_runs.low < singly.low - 0.2


def test_the_published_gittins_equation_has_its_closed_form_for_a_flat_prior(check):
    """With F(λ) = λ and F(λ; 2, 1) = λ², it is 0.45λ² − 1.9λ + 0.5 = 0."""
    assert check("gittins").published_index(1, 1) == pytest.approx(min(np.roots([0.45, -1.9, 0.5])))


def test_saturation_in_england(check, real_data):
    saturation = check("saturation")
    rounds = saturation.england_by_round(real_data)
    assert rounds["district"].nunique() == 304
    assert astuple(saturation.england(rounds, ["round"])) == near(0.62, 0.37, 0.87)
    assert astuple(saturation.england(rounds, ["round", "district"])) == near(0.53, 0.18, 0.88)


def test_saturation_in_slovakia(check, real_data):
    saturation = check("saturation")
    weeks = saturation.slovakia_by_district(real_data)
    assert saturation.slovakia_nationally(weeks) == pytest.approx(0.74, abs=0.006)
    assert astuple(saturation.slovakia_across_districts(weeks)) == near(0.34, 0.11, 0.56)


def test_greece_replayed(check, real_data):
    replays = check("replays")
    counts = replays.greek_counts(real_data)
    assert replays.greece_itself(counts)["pooled"] == pytest.approx(1.81, abs=0.006)
    greece = replays.greece(counts, replays.rivals(), replications=100)
    gains = [greece.ratio(agent).value for agent in ("eva", "kl-ucb", "thompson", "naive")]
    assert gains == pytest.approx([2.02, 1.70, 1.41, 1.42], rel=0.04)
    assert greece.ratio("forecast", "eva").value > 0.98  # as good, but for simulation error


def test_a_region_misses_only_the_aims_that_it_falls_short_of(check):
    columns = ["no kits", "churn", "÷ cases", "error ratio", "coverage"]
    rows = {"Good": [0, 0.2, 3, 0.8, 0.85], "Mixed": [0, 0.21, 4, 0.7, 0.96]}
    missed = check("backtests").misses(pd.DataFrame(rows.values(), list(rows), columns))
    assert list(missed.values()) == [[], ["Mixed"], [], [], ["Mixed"]]
