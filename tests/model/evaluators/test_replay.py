import numpy as np
import pandas as pd
import pytest
from scipy import stats

import testalloc as ta


def replay_of(positives, tests, **settings):
    positives, tests = np.array(positives, float), np.array(tests, float)
    counties = tuple(ta.County(name, 1000) for name in "ABC"[: tests.shape[1]])
    dates = pd.date_range("2021-01-01", periods=len(tests))
    return ta.ReplayTestKitEvaluator(
        ta.Panel(counties, dates, positives, tests, "Made up", **settings)
    )


def run(replay, kits, agents=None, replications=3, **settings):
    agents = agents or [ta.NaiveAgent()]
    simulation = ta.Simulation(
        replay, agents, kits_per_day=kits, replications=replications, **settings
    )
    return simulation.run(workers=1)


def test_positives_are_drawn_without_replacement():
    row = run(replay_of([[30]], [[100]]), 80, replications=4000).summary.iloc[0]
    expected = stats.hypergeom(100, 30, 80)  # with replacement, the sd would be 4.1 and not 1.8
    assert row["mean"] == pytest.approx(expected.mean(), abs=0.1)
    assert row["sd"] == pytest.approx(expected.std(), rel=0.05)


def test_kits_beyond_a_countys_tests_go_elsewhere_and_the_share_at_a_cap_is_reported():
    results = run(replay_of([[4, 0, 0]], [[10, 500, 0]]), 100)
    assert results.daily["kits"].tolist() == [10, 90, 0]
    assert results.summary.iloc[0][["mean", "share_at_cap"]].tolist() == pytest.approx([4, 0.1])


def test_a_day_with_fewer_tests_than_kits_uses_them_all_and_saves_nothing_up():
    tests = [[10, 20], [0, 0], [np.nan, 5], [900, 900]]
    results = run(replay_of([[1, 2], [0, 0], [7, 1], [0, 0]], tests), 100)
    assert results.daily.groupby("date")["kits"].sum().tolist() == [30, 0, 5, 100]
    assert results.summary.iloc[0][["mean", "sd"]].tolist() == [4, 0]


@pytest.mark.parametrize(
    "shipping",
    [{"minimum": 30}, {"box_size": 7}, {"every": 3, "transit": 1}, {"population_share": 1.0}],
    ids=str,
)
def test_no_way_of_shipping_uses_more_kits_than_there_were_tests(shipping):
    tests = np.random.default_rng(0).integers(0, 60, (12, 3))
    agents = [ta.ThompsonAgent(), ta.ClairvoyantAgent()]
    results = run(replay_of(tests, tests), 100, agents, 1, shipping=ta.Shipping(**shipping))
    for _, days in results.daily.groupby("agent"):
        assert (days["kits"].to_numpy() <= tests.ravel()).all()
        assert days["positives"].sum() == days["kits"].sum() > 300


def test_the_clairvoyant_keeps_the_most_positive_tests():
    results = run(replay_of([[10, 0, 20]], [[10, 500, 40]]), 50, [ta.ClairvoyantAgent()])
    assert results.daily["kits"].tolist() == [10, 0, 40]


def test_counts_spread_in_fractions_keep_their_sum():
    assert run(replay_of([[0.4]] * 10, [[9.5]] * 10), 100).summary["mean"].tolist() == [4]


def test_it_follows_the_dates_and_counties_of_the_run():
    replay = replay_of([[1, 2], [3, 4], [5, 6]], [[9, 9]] * 3, lead_in=1)
    results = run(replay, 100, counties=["B"], start="2021-01-03")
    assert results.summary["mean"].tolist() == [6]


def test_it_needs_counts_of_tests():
    with pytest.raises(ta.InputError, match="real tests"):
        replay_of([[1, 2]], [[np.nan, np.nan]])


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"world": ta.World(saturation=0.5)}, "saturation"),
        ({"world": ta.World(saturation=0, sensitivity=0.8)}, "sensitivity"),
        ({"uncertainty": {"saturation": (0, 0.8)}}, "saturation"),
    ],
)
def test_it_refuses_assumptions_that_it_could_not_honour(settings, named):
    with pytest.raises(ta.InputError, match=named):
        run(replay_of([[1]], [[10]]), 5, **settings)


def test_it_refuses_feedback():
    with pytest.raises(ta.InputError, match="replay"):
        ta.FeedbackTestKitEvaluator(replay_of([[1]], [[10]]))


@pytest.mark.parametrize("agent", [ta.ClairvoyantAgent(), ta.PublicDataAgent(saturation=0)])
def test_a_weekly_shipment_is_not_stranded_where_few_tests_were_run(agent):
    """A runs 10 tests a day at 90%, and B 1,000 at 50%. The best use of 100 a day is 10 and 90."""
    replay = replay_of([[9, 500]] * 28, [[10, 1000]] * 28)
    weekly = {"kits_per_shipment": 700, "shipping": ta.Shipping(every=7), "start": "2021-01-15"}
    used = run(replay, None, [agent], **weekly).case.kits(agent.name)
    assert used.tolist() == [[10, 90]] * 14
