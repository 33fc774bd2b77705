import numpy as np
import pandas as pd
import pytest

import testalloc as ta


def averted(data, kits=2000, world=None, **feedback):
    evaluator = ta.FeedbackTestKitEvaluator(data, ta.Feedback(**feedback))
    scores = [ta.InfectionsAvertedScore(), ta.PositivesScore()]
    simulation = ta.Simulation(
        evaluator, [ta.PopulationAgent()], scores, kits_per_day=kits, world=world, replications=4
    )
    return simulation.run().summary.set_index("score")


def test_with_no_kits_it_returns_the_data_exactly(synthetic, outcomes):
    def rates(evaluator):
        simulation = ta.Simulation(evaluator, kits_per_day=0, start="2020-07-01", replications=1)
        return np.array([day.rates.ravel() for day in outcomes(simulation)])

    assert np.array_equal(rates(ta.FeedbackTestKitEvaluator(synthetic)), rates(synthetic))
    assert averted(synthetic, kits=0)["mean"].tolist() == [0, 0]


def test_a_steady_epidemic_gives_the_geometric_series():
    """Each isolation averts i·0.8^delay cases, and each of those a further 1 − relaxation."""
    days = np.arange("2020-01-01", "2021-06-01", dtype="datetime64[D]")
    shape = (len(days), 1)
    steady = ta.Panel(
        (ta.County("A", 10**12),), pd.DatetimeIndex(days), np.full(shape, 1e4), np.full(shape, 1e5),
        "Synthetic", lead_in=100,
    )  # fmt: skip
    supply = [5000] * 10 + [0] * (len(days) - 110)
    scores = averted(ta.PandasTestKitEvaluator(steady), supply, isolation=0.4, relaxation=0.25)
    for_each = scores["mean"]["infections-averted"] / scores["mean"]["positives"]
    assert for_each == pytest.approx(0.4 * 0.8**2 / 0.25, rel=0.002)


def test_isolation_lowers_later_rates_and_delay_weakens_it(synthetic):
    none, usual = averted(synthetic, isolation=0), averted(synthetic)
    late = averted(synthetic, world=ta.World(result_delay=8))
    assert none["mean"]["infections-averted"] == 0
    assert usual["mean"]["positives"] < none["mean"]["positives"]
    assert 0 < late["mean"]["infections-averted"] < usual["mean"]["infections-averted"] / 2


def test_it_always_reports_a_range(synthetic):
    row = averted(synthetic).loc["infections-averted"]
    assert row["range_low"] < row["mean"] < row["range_high"]


def test_it_cannot_avert_more_infections_than_there_were(synthetic):
    cases = ta.load_data().positives.sum()
    most = averted(synthetic, kits=10**8, isolation=1, relaxation=0, world=ta.World(0, 0))
    assert cases < most["mean"]["infections-averted"] < cases / 0.25


def test_it_needs_cases():
    with pytest.raises(ta.InputError, match="daily cases"):
        averted(ta.RandomTestKitEvaluator())


def test_on_florida_it_averts_a_believable_share(real_data):
    panel = ta.load_data(real_data / "fdoh/archive.tar.gz", start="2020-06-01", end="2021-05-31")
    row = averted(ta.PandasTestKitEvaluator(panel), kits=5000).loc["infections-averted"]
    assert 0.001 < row["mean"] / (panel.positives.sum() / 0.25) < 0.05
