import numpy as np
import pandas as pd
import pytest
import scipy.stats

import testalloc as ta
from testalloc.planning.hindsight import gain_interval
from testalloc.planning.outlook import Outlook


@pytest.fixture(scope="module")
def revised():
    """Running totals that later rows revise, with a site that comes late and one that stops."""
    rng, dates = np.random.default_rng(1), pd.date_range("2021-03-01", periods=60)
    frames = []
    for site, phase in {"North": 0, "East": 2, "South": 4, "West": 5}.items():
        positives = rng.binomial(400, 0.1 + 0.06 * np.sin(np.arange(60) / 8 + phase)).cumsum()
        totals = {"cumulative_positives": positives, "cumulative_tests": 400 * np.arange(1, 61)}
        frames.append(pd.DataFrame({"date": dates, "site": site, **totals}))
    frames[0].loc[30:, "cumulative_positives"] -= 150
    frames[1].loc[27, "cumulative_positives"] += 900
    return pd.concat([frames[0], frames[1], frames[2][:35], frames[3][25:]], ignore_index=True)


@pytest.mark.parametrize(
    "settings",
    [
        {"days": 7, "shipping": ta.Shipping(box_size=10), "maximum": 900},
        {"days": 10, "agent": ta.ThompsonAgent()},
        {"days": 7, "weights": {"East": 2.5}, "capacity": {"North": 90}, "sensitivity": 0.8},
    ],
)
def test_each_plan_is_what_recommend_gives_on_the_rows_up_to_its_date(revised, settings):
    past, previous = ta.backtest(revised, 2000, start="2021-03-14", **settings), None
    assert past.plans.groupby("date").size().iloc[[0, -1]].tolist() == [3, 4]
    for day, rows in past.plans.groupby("date"):
        previous = ta.recommend(
            revised[revised["date"] <= day], 2000, previous=previous, **settings
        )
        shared = ["county", "kits", "rate", "rate_low", "rate_high"]
        pd.testing.assert_frame_equal(rows[shared].reset_index(drop=True), previous.table[shared])


def test_plans_are_scored_on_the_days_after_them(table):
    """North and South swap rates the day after the only plan, which is scored on the new ones."""
    before = table({"North": 0.2, "South": 0.05})
    after = table({"North": 0.05, "South": 0.2}, 7, start="2021-03-29")
    past = ta.backtest(pd.concat([before, after]), 1000, start="2021-03-28", sensitivity=0.9)

    def found(north, south):
        return 0.9 * 7000 * np.dot([0.05, 0.2], np.sqrt(1 + np.array([north, south]) / 7000) - 1)

    expected = [found(875, 125), found(500, 500), found(800, 200), found(1000, 0)]
    expected.append(found(125, 875))  # with foresight
    assert past.summary["positives"].tolist() == pytest.approx(expected)
    assert past.summary["gain"][0] == pytest.approx(expected[0] / expected[1] - 1)
    assert past.summary[["gain_low", "churn"]].isna().all(axis=None)
    assert past.forecast["naive_error"] == pytest.approx(0.15)
    assert past.forecast["coverage"] == 0


def test_no_plan_within_the_rails_beats_foresight(revised):
    found = ta.backtest(revised, 2000, start="2021-03-14", shipping=ta.Shipping(30)).by_date
    assert (found["foresight"] >= found["plan"]).all()
    assert (found["foresight"] > found["plan"]).any()


def test_churn_is_half_the_summed_change_over_the_shipment(revised):
    past = ta.backtest(revised, 2000, start="2021-03-14")
    kits = past.plans.pivot(index="date", columns="county", values="kits").fillna(0)
    assert past.summary["churn"][0] == pytest.approx(
        kits.diff()[1:].abs().sum(axis=1).mean() / 4000
    )
    assert "went to places that then reported no tests" in past.doubts[0]


def test_the_interval_covers_the_true_gain_of_independent_weeks():
    rng, usual = np.random.default_rng(0), np.full(52, 100.0)
    gains = [gain_interval(rng.normal(120, 15, 52), usual, 7) for _ in range(150)]
    assert 0.82 < np.mean([gain.low < 0.2 < gain.high for gain in gains]) < 0.95


def test_waves_widen_the_interval():
    usual, wave = np.full(48, 100.0), 120 + 15 * np.sin(np.arange(48) / 4)
    shuffled = np.random.default_rng(0).permutation(wave)
    in_order, mixed = gain_interval(wave, usual, 7), gain_interval(shuffled, usual, 7)
    assert in_order.high - in_order.low > 1.5 * (mixed.high - mixed.low)


def test_intervals_cover_the_next_week_of_synthetic_data():
    past = ta.backtest("synthetic", 20_000, days=14, start="2020-08-02")
    assert 0.85 < past.forecast["coverage"] < 0.95


def test_where_tests_are_many_the_interval_is_that_of_a_lognormal():
    outlook = Outlook(np.array([0.05]), np.array([0.2]), 0.05, np.inf)
    expected = scipy.stats.lognorm(0.5, scale=0.05).ppf([0.05, 0.95])
    assert np.ravel(outlook.interval()) == pytest.approx(expected, rel=1e-3)


def test_new_yorks_winter_meets_the_targets(real_data):
    """An independent prototype gave 9% and a churn of 5% for sharing by cases."""
    file = real_data / "other/new-york-testing.csv"
    past = ta.backtest(file, 20_000, start="2020-10-04", end="2021-03-28")
    plan, _, cases, *_ = past.summary.itertuples()
    assert (cases.gain, cases.churn) == pytest.approx((0.09, 0.05), abs=0.01)
    assert plan.gain >= 3 * cases.gain
    assert plan.churn <= 0.2
    assert past.plans["kits"].min() > 0
    assert 0.85 < past.forecast["coverage"] < 0.95


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"days": 28}, "too few to score"),
        ({"start": "2021-03-25"}, "plans can be dated 2021-03-01 to 2021-03-21"),
        ({"start": "2021-03-15", "end": "2021-03-08"}, "end is before the first plan"),
        ({"saturation": 1}, "saturation must be"),
        ({"box_size": 25}, r"Give box_size as shipping=Shipping\(box_size="),
    ],
)
def test_bad_settings_name_the_cause(steady, settings, message):
    with pytest.raises(ta.InputError, match=message):
        ta.backtest(steady, 100, **settings)
